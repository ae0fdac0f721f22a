-- What the door checks for a course, or for one of its lectures. A row is never deleted, so that
-- taking a choice back reaches other doors as any other change does.
CREATE TABLE checks (
    course TEXT NOT NULL REFERENCES courses,
    lecture TEXT NOT NULL,  -- an entry's id; empty: the whole course
    mode TEXT,  -- null: as its course, or as the site
    PRIMARY KEY (course, lecture)
) STRICT;

-- A new row counts as an edit, since it must replace what another door has chosen.
CREATE TRIGGER sync_new_check AFTER INSERT ON checks BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('checks', new.course, new.lecture, 'mode');
END;
CREATE TRIGGER sync_changed_check AFTER UPDATE ON checks WHEN new.mode IS NOT old.mode BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('checks', new.course, new.lecture, 'mode');
END;
