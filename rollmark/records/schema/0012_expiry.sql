-- Templates that are about to expire, with the time that had really passed when notice was given.
CREATE TABLE expiry_notices (enrolment TEXT PRIMARY KEY, lived_s REAL NOT NULL) STRICT;

-- An administrator's word that a student is coming back.
CREATE TABLE extensions (student TEXT PRIMARY KEY, until REAL NOT NULL) STRICT;
CREATE TRIGGER sync_new_extension AFTER INSERT ON extensions BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;
CREATE TRIGGER sync_longer_extension AFTER UPDATE ON extensions BEGIN
    INSERT INTO sync_edits (kind) VALUES ('biometrics');
END;

-- Whether the central copy of an expired template has been asked to go.
ALTER TABLE erasures ADD COLUMN reported INTEGER NOT NULL DEFAULT 0;
