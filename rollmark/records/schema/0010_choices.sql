-- Withdrawals get their ids, and erase what they cover, in `enrollment/withdrawals.py`.
DROP TRIGGER sheet_signatures_leave_with_consent;
DROP TRIGGER exam_scripts_leave_with_consent;
DROP TRIGGER sync_consent;
CREATE TRIGGER sync_consent AFTER INSERT ON consents BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;
CREATE TRIGGER sync_withdrawal AFTER INSERT ON sync_withdrawals BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;

-- How each student has chosen to check in, at any door: by an enrolment, or without biometrics.
CREATE TABLE choices (
    id TEXT PRIMARY KEY,  -- for an enrolment, its own
    student TEXT NOT NULL,
    way TEXT NOT NULL,  -- face, signature, pin, or undecided once a PIN is taken back
    withdrawals INTEGER NOT NULL,  -- how many of that consent came before; a further one voids it
    at REAL NOT NULL  -- never before a choice of theirs that its door knew of
) STRICT;
CREATE INDEX choices_by_student ON choices (student, at);
INSERT INTO choices
SELECT enrolment, student, kind, (
    SELECT count(*) FROM sync_withdrawals w WHERE w.student = t.student AND w.purpose = t.kind
), enrolled_at FROM templates t WHERE kind != 'handwriting';
-- These PINs came with a withdrawal, so any enrolment that stands is later.
INSERT INTO choices SELECT 'pin of ' || student, student, 'pin', 0, 0 FROM ways_in
WHERE without_biometrics;
CREATE TRIGGER sync_choice AFTER INSERT ON choices BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;

-- The files that a student was enrolled from, so that a folder can be enrolled twice.
CREATE TABLE enrolled_files (
    student TEXT NOT NULL REFERENCES students,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (student, kind, digest)
) STRICT;

-- A tick on the page was made after this many withdrawals, and undoes no later one.
ALTER TABLE sheet_pages ADD COLUMN withdrawals_known INTEGER NOT NULL DEFAULT 0;
UPDATE sheet_pages SET withdrawals_known = (SELECT coalesce(max(rowid), 0) FROM sync_withdrawals)
WHERE NOT EXISTS (SELECT 1 FROM consents WHERE NOT given AND at >= printed_at);

-- The door often asks which models are in use, and the templates' own rows are large.
CREATE INDEX templates_by_model ON templates (kind, model);
