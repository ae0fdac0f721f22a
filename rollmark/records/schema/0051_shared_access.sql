-- Sync carries `access_changes` between doors. Only where each of two doors has a change that the
-- other lacks does this time decide. It is 0 for a change that follows from another.
ALTER TABLE access_changes ADD COLUMN at REAL NOT NULL DEFAULT 0;
UPDATE access_changes SET at = CAST(substr(id, instr(id, ' ') + 1) AS REAL) WHERE instr(id, ' ');
CREATE INDEX access_changes_by_subject ON access_changes (subject, kind);

-- A digest under this door's key is of no use to another door. These are: the card's number, and
-- the PIN's hash, which takes the place of `pin_hash`. An older card or PIN gets them when used.
ALTER TABLE ways_in ADD COLUMN sealed_card BLOB;
ALTER TABLE ways_in ADD COLUMN sealed_pin BLOB;

DROP TRIGGER account_changed;
ALTER TABLE accounts ADD COLUMN password_set_at REAL NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN rights_set_at REAL NOT NULL DEFAULT 0;  -- its courses and permission
ALTER TABLE accounts ADD COLUMN from_office INTEGER NOT NULL DEFAULT 0;  -- and so changed only there
ALTER TABLE accounts ADD COLUMN courses_elsewhere TEXT NOT NULL DEFAULT '[]';  -- that this door lacks
UPDATE accounts SET password_set_at = coalesce((
    SELECT max(at) FROM audit WHERE subject = accounts.name
    AND (action = 'set a password' OR action LIKE 'added an account (%)')), 0);
CREATE TRIGGER account_changed AFTER UPDATE ON accounts BEGIN
    INSERT INTO access_changes (kind, subject, ended) VALUES ('account', new.name, 0);
END;

-- What has no change is never sent, and the audit trail may have had a gap.
INSERT OR IGNORE INTO access_changes (id, kind, subject, ended)
SELECT printf('%s %s at %s', kind, subject, (SELECT value FROM site WHERE name = 'door')), *, 0
FROM (
    SELECT 'account' AS kind, name AS subject FROM accounts
    UNION SELECT 'exemption', student FROM ways_in WHERE cue_exempt
    UNION SELECT 'pin', student FROM ways_in WHERE without_biometrics
    UNION SELECT 'card', student FROM ways_in WHERE card_digest NOT NULL
    EXCEPT SELECT kind, subject FROM access_changes);
