-- Times are seconds since 1970, UTC.

CREATE TABLE site (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO site VALUES ('door', lower(hex(randomblob(8))));

CREATE TABLE courses (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL DEFAULT '',
    early_minutes INTEGER NOT NULL DEFAULT 15,
    late_minutes INTEGER NOT NULL DEFAULT 10,
    required_share REAL NOT NULL DEFAULT 0.8
) STRICT;

CREATE TABLE students (id TEXT PRIMARY KEY, name TEXT NOT NULL, email TEXT) STRICT;

-- One row for each spell in a course; joined_at is 0 for those on its first list.
CREATE TABLE memberships (
    course TEXT NOT NULL REFERENCES courses,
    student TEXT NOT NULL REFERENCES students,
    joined_at REAL NOT NULL,
    left_at REAL,
    PRIMARY KEY (course, student, joined_at)
) STRICT;
CREATE INDEX memberships_by_student ON memberships (student);

CREATE TABLE group_members (
    course TEXT NOT NULL REFERENCES courses,
    group_name TEXT NOT NULL,
    student TEXT NOT NULL REFERENCES students,
    PRIMARY KEY (course, student, group_name)
) STRICT;

CREATE TABLE lectures (
    id TEXT PRIMARY KEY,
    course TEXT NOT NULL REFERENCES courses,
    group_name TEXT NOT NULL DEFAULT '',  -- empty: the whole course
    starts_at REAL NOT NULL,
    ends_at REAL NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    room TEXT NOT NULL DEFAULT '',
    on_the_spot INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    taken INTEGER NOT NULL DEFAULT 0,  -- until it is, nobody is absent from it
    counts_as TEXT NOT NULL  -- its own id, or that of the lecture it merged into
) STRICT;
CREATE INDEX lectures_by_course ON lectures (course, starts_at);
CREATE INDEX lectures_by_end ON lectures (ends_at);
CREATE INDEX lectures_by_merge ON lectures (counts_as);

CREATE TABLE marks (
    n INTEGER PRIMARY KEY AUTOINCREMENT,  -- order of arrival in this database, for cursors
    id TEXT NOT NULL UNIQUE,
    student TEXT NOT NULL REFERENCES students,
    lecture TEXT NOT NULL REFERENCES lectures,
    status TEXT NOT NULL CHECK (status IN ('present', 'late', 'excused', 'absent', 'void')),
    method TEXT NOT NULL,
    confidence REAL,
    who TEXT NOT NULL,
    reason TEXT NOT NULL,
    at REAL NOT NULL,
    door TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    clock_trusted INTEGER NOT NULL,
    boot_id TEXT NOT NULL,
    monotonic_s REAL NOT NULL,
    revision INTEGER NOT NULL,  -- 0 from a machine; a person's is one above all that they saw
    replaces TEXT,  -- the id of a mark that no longer counts, such as one made on a wrong clock
    CHECK (revision > 0 OR status IN ('present', 'late', 'void'))
) STRICT;
CREATE INDEX marks_by_lecture ON marks (lecture, student);
CREATE INDEX marks_by_student ON marks (student);
CREATE INDEX marks_by_door ON marks (door, sequence);
CREATE INDEX marks_replaced ON marks (replaces) WHERE replaces IS NOT NULL;
CREATE TRIGGER marks_never_change BEFORE UPDATE ON marks
BEGIN SELECT raise(ABORT, 'marks are append-only'); END;
CREATE TRIGGER marks_leave_only_by_expiry BEFORE DELETE ON marks
WHEN NOT EXISTS (SELECT 1 FROM site WHERE name = 'expiring')
BEGIN SELECT raise(ABORT, 'marks are append-only'); END;

CREATE TABLE failed_tries (
    student TEXT NOT NULL REFERENCES students,
    lecture TEXT NOT NULL REFERENCES lectures,
    at REAL NOT NULL,
    cause TEXT NOT NULL
) STRICT;
CREATE INDEX failed_tries_by_lecture ON failed_tries (lecture, student);

-- Attempts that await the lecturer. Settling one deletes its row, and so its pictures.
CREATE TABLE reviews (
    id TEXT PRIMARY KEY,
    lecture TEXT NOT NULL REFERENCES lectures,
    student TEXT NOT NULL REFERENCES students,
    at REAL NOT NULL,
    cause TEXT NOT NULL,
    confidence REAL,
    sealed_face BLOB,
    sealed_signature BLOB,
    UNIQUE (lecture, student)
) STRICT;

-- A log: the newest row for a student and purpose is the one in force.
CREATE TABLE consents (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    student TEXT NOT NULL REFERENCES students,
    purpose TEXT NOT NULL,
    given INTEGER NOT NULL,
    notice_version TEXT NOT NULL,
    guardian TEXT NOT NULL,
    who TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;
CREATE INDEX consents_by_student ON consents (student, purpose);

CREATE TABLE templates (
    student TEXT NOT NULL REFERENCES students,
    kind TEXT NOT NULL,
    enrolment TEXT NOT NULL,  -- new at each enrolment, so that an erasure can name what it erased
    edition TEXT NOT NULL,  -- new at each change, so that a running door knows to reload
    model TEXT NOT NULL,
    enrolled_at REAL NOT NULL,
    sealed BLOB NOT NULL,
    PRIMARY KEY (student, kind)
) STRICT;

CREATE TABLE erasures (
    enrolment TEXT PRIMARY KEY,
    student TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,  -- withdrawn, expired or replaced
    who TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;

CREATE TABLE ways_in (
    student TEXT PRIMARY KEY REFERENCES students,
    card_digest TEXT UNIQUE,
    pin_hash TEXT,
    without_biometrics INTEGER NOT NULL DEFAULT 0,
    cue_exempt INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE twins (
    student TEXT NOT NULL REFERENCES students,
    twin TEXT NOT NULL REFERENCES students,
    PRIMARY KEY (student, twin)
) STRICT;

CREATE TABLE audit (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL
) STRICT;
