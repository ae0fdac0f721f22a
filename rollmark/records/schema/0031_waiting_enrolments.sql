-- Samples that a student gave by themselves, until a lecturer confirms who gave them. No backup
-- holds these rows.
CREATE TABLE waiting_enrolments (
    id TEXT PRIMARY KEY,
    student TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    at REAL NOT NULL,
    sealed_picture BLOB NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

CREATE INDEX waiting_enrolments_by_student ON waiting_enrolments (student);

-- As triggers, these also cover what arrives by sync.
CREATE TRIGGER waiting_enrolments_leave_with_consent AFTER INSERT ON sync_withdrawals
BEGIN DELETE FROM waiting_enrolments WHERE student = new.student; END;

CREATE TRIGGER waiting_enrolments_leave_with_an_enrolment AFTER INSERT ON templates
WHEN new.kind <> 'handwriting'
BEGIN DELETE FROM waiting_enrolments WHERE student = new.student; END;
