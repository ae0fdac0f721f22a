-- A script stays with the enrolment that it was checked against, whatever is enrolled later.
ALTER TABLE exam_scripts ADD COLUMN reference TEXT;
UPDATE exam_scripts SET reference = (
    SELECT enrolment FROM templates t
    WHERE t.student = exam_scripts.student AND kind = 'handwriting')
WHERE sealed IS NOT NULL;

-- Replaced handwriting, kept for as long as a script refers to it.
CREATE TABLE exam_references (
    enrolment TEXT PRIMARY KEY,
    student TEXT NOT NULL REFERENCES students,
    model TEXT NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

DROP TRIGGER exam_scripts_leave_with_the_template;
CREATE TRIGGER exam_references_outlast_the_template AFTER DELETE ON templates
WHEN EXISTS (SELECT 1 FROM exam_scripts WHERE student = old.student AND reference = old.enrolment)
BEGIN
    INSERT OR IGNORE INTO exam_references VALUES (old.enrolment, old.student, old.model, old.sealed);
END;
CREATE TRIGGER exam_references_leave_with_their_scripts AFTER DELETE ON exam_scripts BEGIN
    DELETE FROM exam_references WHERE enrolment = old.reference AND NOT EXISTS (
        SELECT 1 FROM exam_scripts WHERE student = old.student AND reference = old.reference);
END;
