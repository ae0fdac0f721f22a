-- A CHECK cannot be altered, and a new table would take the logins and courses with the old one.
DROP TRIGGER account_changed;
ALTER TABLE accounts RENAME COLUMN role TO former_role;
ALTER TABLE accounts ADD COLUMN role TEXT NOT NULL DEFAULT 'lecturer'
    CHECK (role IN ('administrator', 'office', 'lecturer'));
UPDATE accounts SET role = former_role;
ALTER TABLE accounts DROP COLUMN former_role;
CREATE TRIGGER account_changed AFTER UPDATE ON accounts BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', new.name, 0);
END;
