-- Who stood on each printed page, so that it can be read after the roster has changed.
CREATE TABLE sheet_pages (
    id TEXT PRIMARY KEY,
    course TEXT NOT NULL REFERENCES courses,
    lecture TEXT REFERENCES lectures,  -- null: an enrolment page
    students TEXT NOT NULL,  -- a JSON list of ids, in the page's order
    printed_at REAL NOT NULL
) STRICT;

-- Cells that have been dealt with, so that reading a page again changes nothing.
CREATE TABLE sheet_rows (
    lecture TEXT NOT NULL REFERENCES lectures,
    student TEXT NOT NULL REFERENCES students,
    PRIMARY KEY (lecture, student)
) STRICT;

-- Recent signatures of students who agreed but have no template, to compare with each other.
CREATE TABLE sheet_signatures (
    student TEXT NOT NULL REFERENCES students,
    lecture TEXT NOT NULL REFERENCES lectures,
    model TEXT NOT NULL,
    at REAL NOT NULL,
    erase_at REAL NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (student, lecture)
) STRICT;

-- As a trigger, it also covers withdrawals that arrive by sync or are replayed by a restore.
CREATE TRIGGER sheet_signatures_leave_with_consent AFTER INSERT ON consents
WHEN new.purpose = 'signature' AND NOT new.given
BEGIN DELETE FROM sheet_signatures WHERE student = new.student; END;
