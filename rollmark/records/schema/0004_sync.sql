CREATE TABLE sync_targets (
    name TEXT PRIMARY KEY,
    cursor TEXT NOT NULL DEFAULT '{}',  -- JSON: how far this target has got
    succeeded_at REAL,
    error TEXT
) STRICT;

-- What changed besides marks, filled by the triggers below and emptied once every target has it.
CREATE TABLE sync_edits (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Lets the central database apply an edit once, however often a restored door sends it.
    -- NULL for what is not to be sent there.
    token BLOB DEFAULT (randomblob(16)),
    kind TEXT NOT NULL,
    course TEXT,
    subject TEXT,  -- a student or a lecture
    fields TEXT NOT NULL DEFAULT ''  -- those changed, with spaces between; empty: a new row
) STRICT;

CREATE TRIGGER sync_new_course AFTER INSERT ON courses BEGIN
    INSERT INTO sync_edits (kind, course) VALUES ('courses', new.id);
END;
CREATE TRIGGER sync_changed_course AFTER UPDATE ON courses BEGIN
    INSERT INTO sync_edits (kind, course, fields) SELECT 'courses', new.id, fields FROM (
        SELECT iif(new.title != old.title, 'title ', '')
            || iif(new.early_minutes != old.early_minutes, 'early_minutes ', '')
            || iif(new.late_minutes != old.late_minutes, 'late_minutes ', '')
            || iif(new.required_share != old.required_share, 'required_share', '') AS fields
    ) WHERE fields != '';
END;

CREATE TRIGGER sync_new_student AFTER INSERT ON students BEGIN
    INSERT INTO sync_edits (kind, subject) VALUES ('students', new.id);
END;
CREATE TRIGGER sync_changed_student AFTER UPDATE ON students
WHEN new.name != old.name OR new.email IS NOT old.email BEGIN
    INSERT INTO sync_edits (kind, subject, fields) VALUES ('students', new.id,
        iif(new.name != old.name, 'name ', '') || iif(new.email IS NOT old.email, 'email', ''));
END;

CREATE TRIGGER sync_new_spell AFTER INSERT ON memberships BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    SELECT 'memberships', new.course, new.student,
        iif(count(*) > 1, 'joined_at left_at earlier_spells', '')
    FROM memberships WHERE course = new.course AND student = new.student;
END;
CREATE TRIGGER sync_changed_spell AFTER UPDATE ON memberships
WHEN new.joined_at != old.joined_at OR new.left_at IS NOT old.left_at BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('memberships', new.course, new.student, 'joined_at left_at earlier_spells');
END;
CREATE TRIGGER sync_joined_group AFTER INSERT ON group_members BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('memberships', new.course, new.student, 'groups group_changes');
END;
CREATE TRIGGER sync_left_group AFTER DELETE ON group_members
WHEN NOT EXISTS (SELECT 1 FROM site WHERE name = 'expiring') BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    VALUES ('memberships', old.course, old.student, 'groups group_changes');
END;

CREATE TRIGGER sync_new_lecture AFTER INSERT ON lectures BEGIN
    INSERT INTO sync_edits (kind, course, subject) VALUES ('lectures', new.course, new.id);
END;
CREATE TRIGGER sync_changed_lecture AFTER UPDATE ON lectures BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    SELECT 'lectures', new.course, new.id, fields FROM (
        -- The two times travel together, or two doors' edits could end a lecture before it starts.
        SELECT iif(new.starts_at != old.starts_at OR new.ends_at != old.ends_at,
                'starts_at ends_at ', '')
            || iif(new.group_name != old.group_name, 'group_name ', '')
            || iif(new.title != old.title, 'title ', '')
            || iif(new.room != old.room, 'room ', '')
            || iif(new.cancelled != old.cancelled, 'cancelled dropped ', '')
            || iif(new.taken > old.taken, 'taken', '') AS fields
    ) WHERE fields != '';
END;

-- So that expired marks also leave the exported files.
CREATE TRIGGER sync_expired_mark BEFORE DELETE ON marks BEGIN
    INSERT INTO sync_edits (token, kind, course)
    SELECT NULL, 'expiry', course FROM lectures WHERE id = old.lecture;
END;

-- Every withdrawal of consent that this door knows of, its own or another's.
CREATE TABLE sync_withdrawals (
    id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))),
    student TEXT NOT NULL,
    purpose TEXT NOT NULL
) STRICT;
CREATE INDEX sync_withdrawals_by_student ON sync_withdrawals (student, purpose);
CREATE TRIGGER sync_consent AFTER INSERT ON consents BEGIN
    INSERT INTO sync_withdrawals (student, purpose)
    SELECT new.student, new.purpose WHERE NOT new.given;
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;
CREATE TRIGGER sync_new_template AFTER INSERT ON templates BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;
CREATE TRIGGER sync_erasure AFTER INSERT ON erasures BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;

-- Marks whose student was also marked at a distant door, as found by the central database.
CREATE TABLE sync_clashes (
    mark TEXT NOT NULL,
    other_mark TEXT NOT NULL,
    other_at REAL NOT NULL,
    other_place TEXT NOT NULL,
    PRIMARY KEY (mark, other_mark)
) STRICT;

CREATE TABLE moodle_sessions (
    activity INTEGER NOT NULL,
    lecture TEXT NOT NULL,
    moodle_group INTEGER NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (activity, lecture, moodle_group)
) STRICT;

-- Any other status in Moodle was put there by a person.
CREATE TABLE moodle_sent (
    session INTEGER NOT NULL,
    user INTEGER NOT NULL,
    status INTEGER,  -- as last read back
    sending INTEGER,  -- noted before the call, whose reply may never come
    PRIMARY KEY (session, user)
) STRICT;
