-- Days are ISO dates in the site's time zone, and both ends are included. No row here is deleted
-- by a person: it is marked as removed or emptied, so that the removal reaches other doors.

CREATE TABLE terms (
    id TEXT PRIMARY KEY,  -- derived from the name, so two doors that add one term agree
    name TEXT NOT NULL,
    first_day TEXT NOT NULL,
    last_day TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE holidays (
    id TEXT PRIMARY KEY,  -- derived from the days
    name TEXT NOT NULL,
    first_day TEXT NOT NULL,
    last_day TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE leave (
    id TEXT PRIMARY KEY,
    student TEXT NOT NULL REFERENCES students,
    course TEXT,  -- null: all of theirs
    first_day TEXT NOT NULL,
    last_day TEXT NOT NULL,
    sealed_reason BLOB,  -- null once it is removed, or if the key was lost
    who TEXT NOT NULL,
    at REAL NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX leave_by_student ON leave (student);

CREATE TABLE tags (
    student TEXT NOT NULL REFERENCES students,
    name TEXT NOT NULL,  -- in lower case
    value TEXT NOT NULL,  -- empty: it was taken off
    PRIMARY KEY (student, name)
) STRICT;

CREATE TABLE thresholds (
    id TEXT PRIMARY KEY,  -- the tag of the students whom it is for; empty: everybody
    rate REAL,  -- crossed below this; null: not watched
    missed_in_a_row INTEGER  -- crossed at this many; null: not watched
) STRICT;

-- The crossings that this site's office has dealt with. They are not sent to other doors.
CREATE TABLE noted_crossings (
    student TEXT NOT NULL REFERENCES students,
    crossed_on TEXT NOT NULL,
    PRIMARY KEY (student, crossed_on)
) STRICT;

CREATE TRIGGER sync_new_term AFTER INSERT ON terms BEGIN
    INSERT INTO sync_edits (kind, subject) VALUES ('terms', new.id);
END;
CREATE TRIGGER sync_changed_term AFTER UPDATE ON terms
WHEN (new.name, new.first_day, new.last_day, new.removed)
    != (old.name, old.first_day, old.last_day, old.removed) BEGIN
    INSERT INTO sync_edits (kind, subject, fields)
    VALUES ('terms', new.id, 'name first_day last_day removed');
END;

CREATE TRIGGER sync_new_holiday AFTER INSERT ON holidays BEGIN
    INSERT INTO sync_edits (kind, subject) VALUES ('holidays', new.id);
END;
CREATE TRIGGER sync_changed_holiday AFTER UPDATE ON holidays
WHEN (new.name, new.removed) != (old.name, old.removed) BEGIN
    INSERT INTO sync_edits (kind, subject, fields) VALUES ('holidays', new.id, 'name removed');
END;

-- The edits with no token tell the exported files and Moodle which registers have changed.
CREATE TRIGGER sync_new_leave AFTER INSERT ON leave BEGIN
    INSERT INTO sync_edits (kind, subject) VALUES ('leave', new.id);
    INSERT INTO sync_edits (token, kind, course)
    SELECT DISTINCT NULL, 'excused', course FROM memberships WHERE student = new.student;
END;
CREATE TRIGGER sync_changed_leave AFTER UPDATE ON leave
WHEN (new.student, new.course, new.sealed_reason, new.removed)
    IS NOT (old.student, old.course, old.sealed_reason, old.removed) BEGIN
    INSERT INTO sync_edits (kind, subject, fields) VALUES ('leave', new.id,
        iif(new.student != old.student, 'student ', '')
            || iif(new.course IS NOT old.course, 'course ', '')
            || iif(new.sealed_reason IS NOT old.sealed_reason, 'sealed_reason ', '')
            || iif(new.removed != old.removed, 'removed', ''));
    INSERT INTO sync_edits (token, kind, course)
    SELECT DISTINCT NULL, 'excused', course FROM memberships WHERE student = new.student;
END;
CREATE TRIGGER sync_expired_leave AFTER DELETE ON leave BEGIN
    INSERT INTO sync_edits (token, kind, course)
    SELECT DISTINCT NULL, 'excused', course FROM memberships WHERE student = old.student;
END;

-- A tag's subject is a JSON array: the student, then its name.
CREATE TRIGGER sync_new_tag AFTER INSERT ON tags BEGIN
    INSERT INTO sync_edits (kind, subject, fields)
    VALUES ('tags', json_array(new.student, new.name), 'value');
END;
CREATE TRIGGER sync_changed_tag AFTER UPDATE ON tags
WHEN (new.student, new.value) != (old.student, old.value) BEGIN
    INSERT INTO sync_edits (kind, subject, fields)
    VALUES ('tags', json_array(new.student, new.name), 'value');
END;

CREATE TRIGGER sync_new_threshold AFTER INSERT ON thresholds BEGIN
    INSERT INTO sync_edits (kind, subject, fields)
    VALUES ('thresholds', new.id, 'rate missed_in_a_row');
END;
CREATE TRIGGER sync_changed_threshold AFTER UPDATE ON thresholds
WHEN (new.rate, new.missed_in_a_row) IS NOT (old.rate, old.missed_in_a_row) BEGIN
    INSERT INTO sync_edits (kind, subject, fields)
    VALUES ('thresholds', new.id, 'rate missed_in_a_row');
END;
