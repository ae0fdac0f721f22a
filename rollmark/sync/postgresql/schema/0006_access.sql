-- Accounts, cards, PINs and exemptions at every door, and replacing the site key.

-- An office's role is a door's that is also a member of <database>_keepers.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = current_database() || '_keepers') THEN
        EXECUTE format('CREATE ROLE %I', current_database() || '_keepers');
    END IF;
END $$;

CREATE FUNCTION is_keeper(who name DEFAULT session_user) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(who, current_database() || '_keepers', 'USAGE')
$$;

-- As `rollmark central add-door` was given it. Any other role is named as it is.
CREATE FUNCTION door_name(role text) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN starts_with(role, current_database() || '_door_')
        THEN substr(role, length(current_database() || '_door_') + 1) ELSE role END
$$;

CREATE VIEW door_roles AS
SELECT rolname::text COLLATE "default" AS role, rolcanlogin AS allowed, is_keeper(rolname) AS office
FROM pg_catalog.pg_roles WHERE starts_with(rolname, current_database() || '_door_');

ALTER TABLE site
    ADD COLUMN key_fingerprint text,  -- of the site key
    ADD COLUMN former_keys text[] NOT NULL DEFAULT '{}';  -- of those that it has replaced
UPDATE site SET key_fingerprint = (SELECT min(key_fingerprint) FROM shared_enrolments);

-- One account, card, PIN, exemption or reason for leave, sealed with the site key.
CREATE TABLE sealed_items (
    kind text,
    subject text COLLATE "C",
    changes text[] NOT NULL,  -- the ids of all those that led to it: records/access_changes.py
    guarded boolean NOT NULL,  -- only an office may write it, as it is an administrator's or its own
    key_fingerprint text NOT NULL,
    sealed bytea NOT NULL,
    written_by text NOT NULL,
    PRIMARY KEY (kind, subject)
);
ALTER TABLE sealed_items ENABLE ROW LEVEL SECURITY;
CREATE POLICY anyone_reads ON sealed_items FOR SELECT USING (true);
CREATE POLICY offices_guard ON sealed_items USING (NOT guarded OR is_keeper());

CREATE FUNCTION note_writer() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    new.written_by := CASE WHEN new.key_fingerprint <> old.key_fingerprint
        THEN old.written_by ELSE session_user END;
    RETURN new;
END $$;
CREATE TRIGGER note_writer BEFORE INSERT OR UPDATE ON sealed_items
    FOR EACH ROW EXECUTE FUNCTION note_writer();

-- A door that was sealing while the key was replaced must not leave rows under the old one.
CREATE FUNCTION require_site_key() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    IF new.key_fingerprint IS DISTINCT FROM (SELECT key_fingerprint FROM site) THEN
        RAISE 'The site key has just been replaced. Sync again';
    END IF;
    RETURN new;
END $$;
CREATE TRIGGER require_site_key BEFORE INSERT OR UPDATE OF key_fingerprint ON shared_enrolments
    FOR EACH ROW EXECUTE FUNCTION require_site_key();
CREATE TRIGGER require_site_key BEFORE INSERT OR UPDATE OF key_fingerprint ON sealed_items
    FOR EACH ROW EXECUTE FUNCTION require_site_key();

-- Returns the site key's fingerprint. While nothing is sealed, any new key will do.
CREATE FUNCTION agree_key(offered text) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
    UPDATE site SET key_fingerprint = offered
    WHERE key_fingerprint IS DISTINCT FROM offered AND offered <> ALL (former_keys)
        AND NOT EXISTS (SELECT FROM shared_enrolments) AND NOT EXISTS (SELECT FROM sealed_items);
    SELECT key_fingerprint FROM site;
$$;

-- Where each door is handed a new site key: sync/postgresql/site_key.py.
CREATE TABLE mailboxes (
    role text NOT NULL DEFAULT session_user,
    door text COLLATE "C",
    public_key bytea NOT NULL,
    proof text NOT NULL,  -- made with the site key, which the database's owner lacks
    parcels bytea[] NOT NULL DEFAULT '{}',  -- oldest first; each opens with the key before it
    PRIMARY KEY (role, door)
);
ALTER TABLE mailboxes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_mailbox ON mailboxes USING (role = session_user OR is_keeper());

CREATE FUNCTION shut_out(door_role text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    IF NOT starts_with(door_role, current_database() || '_door_') THEN
        RAISE '% is no door''s role', door_role;
    END IF;
    EXECUTE format('ALTER ROLE %1$I NOLOGIN PASSWORD NULL; REVOKE %2$I, %3$I FROM %1$I',
        door_role, current_database() || '_doors', current_database() || '_keepers');
    DELETE FROM mailboxes WHERE role = door_role;
    BEGIN
        PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = door_role;
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;  -- an open connection has lost its rights all the same
    END;
END $$;

DO $$ BEGIN
    EXECUTE format($grants$
        REVOKE ALL ON FUNCTION agree_key, shut_out FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION agree_key TO %1$I;
        GRANT SELECT, INSERT, DELETE, UPDATE (changes, guarded, key_fingerprint, sealed)
            ON sealed_items TO %1$I;
        GRANT SELECT, INSERT (door, public_key, proof), UPDATE (public_key, proof, parcels)
            ON mailboxes TO %1$I;

        GRANT EXECUTE ON FUNCTION shut_out TO %2$I;
        GRANT SELECT, UPDATE (key_fingerprint, former_keys) ON site TO %2$I;
        GRANT UPDATE (key_fingerprint, sealed) ON shared_enrolments TO %2$I;
        GRANT SELECT ON door_roles TO %2$I;
    $grants$, current_database() || '_doors', current_database() || '_keepers');
END $$;
