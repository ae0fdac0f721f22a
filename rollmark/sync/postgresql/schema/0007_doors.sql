-- How each door is, and which attempts wait there, as it said at its last sync.

ALTER TABLE doors
    ADD COLUMN version text NOT NULL DEFAULT '',
    ADD COLUMN zone text,
    ADD COLUMN faults jsonb NOT NULL DEFAULT '[]';  -- each with a check, a state and a detail

-- Never their pictures.
CREATE TABLE waiting_attempts (
    door text COLLATE "C" NOT NULL,
    id text,
    role text NOT NULL,
    lecture text COLLATE "C" NOT NULL,
    student text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL CHECK (at BETWEEN 'epoch' AND '3000-01-01'),
    cause text NOT NULL,
    PRIMARY KEY (role, id)
);

-- `own_ids` are all those that the door has had, since a restore gives it a new one.
CREATE FUNCTION report(
    door text, own_ids text[], version text, zone text, faults jsonb, waiting jsonb)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
    UPDATE doors SET version = report.version, zone = report.zone, faults = report.faults
    WHERE id = report.door AND role = session_user;
    DELETE FROM waiting_attempts w WHERE role = session_user AND w.door = ANY (own_ids);
    INSERT INTO waiting_attempts
    SELECT report.door, id, session_user, lecture, student, to_timestamp(at), cause
    FROM jsonb_to_recordset(waiting) AS r (id text, lecture text, student text, at float8, cause text)
    ON CONFLICT DO NOTHING;
$$;

CREATE VIEW door_status AS
SELECT DISTINCT ON (role) rollmark.door_name(role) AS door, coalesce(r.office, false) AS office,
    coalesce(r.allowed, true) AS allowed, d.place, d.last_sync, d.version, d.zone,
    coalesce(d.faults, '[]') AS faults, d.id AS door_id
FROM door_roles r FULL JOIN doors d USING (role)
ORDER BY role, d.last_sync DESC;

CREATE VIEW waiting_reviews AS
SELECT l.course, w.lecture, l.starts_at, w.student, s.name, w.at, w.cause,
    rollmark.door_name(w.role) AS door, coalesce(nullif(d.place, ''), l.room) AS room,
    w.door AS door_id
FROM waiting_attempts w
JOIN lectures l ON l.id = w.lecture
JOIN students s ON s.id = w.student
LEFT JOIN doors d ON d.id = w.door
WHERE NOT EXISTS (
    SELECT FROM standing_marks m
    WHERE m.lecture = w.lecture AND m.student = w.student AND m.status <> 'void');

-- A mark made under an id that never checked in, before a restore, is known by who sent it.
CREATE FUNCTION door_of(door text, mark text) RETURNS text LANGUAGE sql STABLE STRICT AS $$
    SELECT CASE WHEN door = 'central' THEN door ELSE rollmark.door_name(coalesce(
        (SELECT role FROM rollmark.doors WHERE id = door),
        (SELECT role FROM rollmark.batches b JOIN rollmark.marks m ON m.batch = b.id
            WHERE m.id = mark))) END
$$;

CREATE OR REPLACE VIEW distant_doors AS
SELECT m.student, m.lecture, m.at, door_of(m.door, m.id) COLLATE "C" AS door, here.place, c.mark,
    o.lecture AS other_lecture, o.at AS other_at, door_of(o.door, o.id) COLLATE "C" AS other_door,
    there.place AS other_place, c.other_mark
FROM clashes c
JOIN marks m ON m.id = c.mark
JOIN marks o ON o.id = c.other_mark
LEFT JOIN doors here ON here.id = m.door
LEFT JOIN doors there ON there.id = o.door;

DO $$ BEGIN
    EXECUTE format($grants$
        REVOKE ALL ON FUNCTION report FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION report TO %1$I;
        GRANT SELECT ON door_status, waiting_reviews TO %1$I, %2$I;
    $grants$, current_database() || '_doors', current_database() || '_office');
END $$;
