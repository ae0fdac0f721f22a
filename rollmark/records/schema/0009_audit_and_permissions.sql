ALTER TABLE audit ADD COLUMN student TEXT;  -- whom the entry is about, if it is about one
ALTER TABLE audit ADD COLUMN detail TEXT NOT NULL DEFAULT '';  -- such as an old and a new value
UPDATE audit SET student = subject WHERE subject IN (SELECT id FROM students);
CREATE INDEX audit_by_student ON audit (student) WHERE student IS NOT NULL;

-- As a trigger, it also covers consents that arrive by sync or are replayed by a restore.
CREATE TRIGGER consents_are_audited AFTER INSERT ON consents BEGIN
    INSERT INTO audit (at, who, action, subject, student, detail) VALUES (
        new.at, new.who,
        iif(new.given, 'recorded consent to ', 'withdrew consent to ') || new.purpose,
        new.student, new.student,
        'notice ' || new.notice_version || iif(new.guardian = '', '', ', guardian ' || new.guardian));
END;

-- Lets a lecturer rename, erase and re-enrol their students who are also in others' courses.
ALTER TABLE accounts ADD COLUMN manages_shared_students INTEGER NOT NULL DEFAULT 0;
