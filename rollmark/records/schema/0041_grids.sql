-- Each course's register as it was last worked out, for the department report. Any row can be made
-- again, so one is deleted as soon as it may be wrong. New marks are noticed by `records/grids.py`.
CREATE TABLE grids (
    course TEXT PRIMARY KEY,
    claim TEXT NOT NULL,  -- of whoever is working it out; if the row goes meanwhile, none is stored
    edition TEXT,  -- of the rule and the time zone; null until the grid is stored
    valid_from REAL,  -- between two lectures' ends, since an end makes absences
    valid_until REAL,
    students TEXT,  -- JSON
    spells BLOB,
    starts BLOB,
    cells BLOB,
    not_taken TEXT  -- JSON
) STRICT;

CREATE TRIGGER grid_of_edited_course AFTER INSERT ON sync_edits WHEN new.course NOT NULL BEGIN
    DELETE FROM grids WHERE course = new.course;
END;
-- Moving a course or a student to another id ends with one of these.
CREATE TRIGGER grids_of_renamed_course AFTER UPDATE OF id ON courses BEGIN DELETE FROM grids; END;
CREATE TRIGGER grids_of_deleted_course AFTER DELETE ON courses BEGIN DELETE FROM grids; END;
CREATE TRIGGER grids_of_deleted_student AFTER DELETE ON students BEGIN DELETE FROM grids; END;

-- With the status in it, who came to a lecture is read without visiting the marks themselves.
DROP INDEX marks_by_lecture;
CREATE INDEX marks_by_lecture ON marks (lecture, student, status);

-- A student who joined earlier than was recorded also joined their groups then.
CREATE TRIGGER sync_redated_group AFTER UPDATE OF at ON group_changes BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('memberships', new.course, new.student, 'groups group_changes');
END;
