-- What was measured on each exam script. The scans themselves are not kept.
CREATE TABLE exam_scripts (
    course TEXT NOT NULL REFERENCES courses,
    exam TEXT NOT NULL,
    student TEXT NOT NULL REFERENCES students,
    fingerprint TEXT NOT NULL,  -- of the files and templates used, so that a run can resume
    model TEXT NOT NULL,
    at REAL NOT NULL,
    problem TEXT NOT NULL,  -- why nothing was measured; empty if `sealed` is there
    sealed BLOB,
    PRIMARY KEY (course, exam, student)
) STRICT;
CREATE INDEX exam_scripts_by_student ON exam_scripts (student);

-- They are as personal as a template, so they go with it, however it goes.
CREATE TRIGGER exam_scripts_leave_with_the_template AFTER DELETE ON templates
WHEN old.kind = 'handwriting'
BEGIN DELETE FROM exam_scripts WHERE student = old.student; END;

CREATE TRIGGER exam_scripts_leave_with_consent AFTER INSERT ON consents
WHEN NOT new.given AND new.purpose IN ('handwriting', 'signature')
BEGIN DELETE FROM exam_scripts WHERE student = new.student; END;
