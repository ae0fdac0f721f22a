-- Each change to something that lets a person in. Of two copies of the database, the one that has
-- a change which the other lacks holds the later state, whatever the clocks said.
CREATE TABLE access_changes (
    id TEXT PRIMARY KEY DEFAULT (lower(hex(randomblob(16)))),
    kind TEXT NOT NULL,  -- account, token, card, pin or exemption
    subject TEXT NOT NULL,  -- the account's name, the token's id or the student
    ended INTEGER NOT NULL  -- whether what there was before must never work again
) STRICT;

-- Earlier changes are known from the audit trail, which gives them the same ids in every copy.
INSERT OR IGNORE INTO access_changes
WITH known (action, kind, ended, name_ends) AS (VALUES
    ('added an account (%)', 'account', 0, NULL), ('removed an account', 'account', 1, NULL),
    ('set a password', 'account', 0, NULL), ('set a lecturer''s courses', 'account', 0, ': '),
    ('% the permission to manage shared students', 'account', 0, NULL),
    ('created an API token', 'token', 0, ' for '), ('revoked an API token', 'token', 1, NULL),
    ('gave a card', 'card', 1, NULL), ('took back a card', 'card', 1, NULL),
    ('issued a PIN', 'pin', 1, NULL), ('took back a PIN', 'pin', 1, NULL),
    ('enrolled', 'pin', 1, NULL),
    ('exempted from the cue', 'exemption', 1, NULL), ('ended an exemption', 'exemption', 1, NULL))
SELECT printf('%d %.6f %s %s', n, at, kind, subject), kind,
    iif(instr(subject, name_ends), substr(subject, 1, instr(subject, name_ends) - 1), subject), ended
FROM audit JOIN known ON audit.action LIKE known.action;

-- Those to cards, PINs and exemptions are logged by `records/ways_in.py`.
CREATE TRIGGER account_added AFTER INSERT ON accounts BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', new.name, 0);
END;
CREATE TRIGGER account_changed AFTER UPDATE ON accounts BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', new.name, 0);
END;
CREATE TRIGGER account_removed AFTER DELETE ON accounts BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', old.name, 1);
END;
CREATE TRIGGER course_given AFTER INSERT ON account_courses BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', new.account, 0);
END;
CREATE TRIGGER course_taken AFTER DELETE ON account_courses BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', old.account, 0);
END;
CREATE TRIGGER token_created AFTER INSERT ON api_tokens BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('token', new.id, 0);
END;
CREATE TRIGGER token_revoked AFTER DELETE ON api_tokens BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('token', old.id, 1);
END;

-- Keys of databases that a restore merged into this one, each sealed with this one's key.
-- The cards and PINs that were issued there are digests under them.
CREATE TABLE former_keys (fingerprint TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT;

-- The doors whose history this database holds, and how far: see `records/identity.py`.
CREATE TABLE former_doors (door TEXT PRIMARY KEY, position INTEGER NOT NULL) STRICT;
