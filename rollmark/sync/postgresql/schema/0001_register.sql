-- Runs with the search path set to the schema `rollmark`. Identifiers have the "C" collation, so
-- that ties between them fall as they do in a door's SQLite.

CREATE TABLE site (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    travel_time interval NOT NULL DEFAULT '5 minutes'  -- the least between two distant doors
);
INSERT INTO site DEFAULT VALUES;

CREATE TABLE doors (
    id text COLLATE "C" PRIMARY KEY,
    role text NOT NULL,
    place text NOT NULL,
    last_sync timestamptz NOT NULL
);

-- One row for each transaction that wrote anything. It gets its position only after it has
-- committed, from number_batches(), so no position ever appears behind a door's cursor.
CREATE TABLE batches (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    position bigint UNIQUE,
    role text NOT NULL DEFAULT session_user,
    written_at timestamptz NOT NULL DEFAULT now(),
    marks bigint,
    courses text[] COLLATE "C"  -- of those marks
);

CREATE FUNCTION this_batch() RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
DECLARE
    batch uuid := nullif(current_setting('rollmark.batch', true), '');
BEGIN
    IF batch IS NULL THEN
        INSERT INTO batches DEFAULT VALUES RETURNING id INTO batch;
        PERFORM set_config('rollmark.batch', batch::text, true);
    END IF;
    RETURN batch;
END $$;

CREATE TABLE applied_edits (token uuid PRIMARY KEY);

CREATE TABLE courses (
    id text COLLATE "C" PRIMARY KEY CHECK (length(id) BETWEEN 1 AND 80 AND id = trim(id)),
    title text NOT NULL DEFAULT '',
    early_minutes integer NOT NULL DEFAULT 15 CHECK (early_minutes BETWEEN 0 AND 240),
    late_minutes integer NOT NULL DEFAULT 10 CHECK (late_minutes BETWEEN 0 AND 1440),
    required_share double precision NOT NULL DEFAULT 0.8 CHECK (required_share BETWEEN 0 AND 1),
    batch uuid NOT NULL
);

CREATE TABLE students (
    id text COLLATE "C" PRIMARY KEY CHECK (id <> ''),
    name text NOT NULL,
    email text,
    batch uuid NOT NULL
);
CREATE INDEX ON students (batch);

CREATE TABLE memberships (
    course text COLLATE "C" REFERENCES courses,
    student text COLLATE "C" REFERENCES students,
    joined_at timestamptz NOT NULL DEFAULT 'epoch' CHECK (isfinite(joined_at)),
    left_at timestamptz CHECK (isfinite(left_at)),
    groups text[] NOT NULL DEFAULT '{}' CHECK (array_position(groups, NULL) IS NULL),
    -- History, oldest first, in seconds since 1970: [joined, left] and [when, group, joined it].
    earlier_spells jsonb NOT NULL DEFAULT '[]',
    group_changes jsonb NOT NULL DEFAULT '[]',
    list_order bigint GENERATED ALWAYS AS IDENTITY,
    batch uuid NOT NULL,
    PRIMARY KEY (course, student)
);
CREATE INDEX ON memberships (batch);

CREATE TABLE lectures (
    id text COLLATE "C" PRIMARY KEY DEFAULT replace(gen_random_uuid()::text, '-', ''),
    course text COLLATE "C" NOT NULL REFERENCES courses,
    group_name text NOT NULL DEFAULT '',
    starts_at timestamptz NOT NULL,
    ends_at timestamptz NOT NULL CHECK (ends_at - starts_at BETWEEN '0' AND '24 hours'),
    title text NOT NULL DEFAULT '',
    room text NOT NULL DEFAULT '',
    on_the_spot boolean NOT NULL DEFAULT false,
    cancelled boolean NOT NULL DEFAULT false,
    dropped boolean NOT NULL DEFAULT false,  -- cancelled by a timetable, not by a person
    taken boolean NOT NULL DEFAULT false,
    batch uuid NOT NULL
);
CREATE INDEX ON lectures (course);
CREATE INDEX ON lectures (batch);

CREATE FUNCTION note_batch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.batch := rollmark.this_batch();
    RETURN new;
END $$;
CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON courses
    FOR EACH ROW EXECUTE FUNCTION note_batch();
CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON students
    FOR EACH ROW EXECUTE FUNCTION note_batch();
CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON memberships
    FOR EACH ROW EXECUTE FUNCTION note_batch();
CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON lectures
    FOR EACH ROW EXECUTE FUNCTION note_batch();

-- Doors send a membership's history with it. For the office's edits it is kept here.
CREATE FUNCTION keep_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF new.joined_at >= old.left_at AND new.joined_at > old.joined_at THEN
        new.earlier_spells := old.earlier_spells || jsonb_build_array(jsonb_build_array(
            extract(epoch FROM old.joined_at), extract(epoch FROM old.left_at)));
    END IF;
    new.group_changes := old.group_changes || (
        SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_array(
            extract(epoch FROM now()), name, name = ANY (new.groups))), '[]')
        FROM unnest(old.groups || new.groups) name
        WHERE (name = ANY (old.groups)) <> (name = ANY (new.groups)));
    RETURN new;
END $$;
CREATE TRIGGER keep_history BEFORE UPDATE ON memberships FOR EACH ROW
    WHEN (current_setting('rollmark.at_door', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION keep_history();

CREATE TABLE marks (
    id text COLLATE "C" PRIMARY KEY,
    student text COLLATE "C" NOT NULL,
    lecture text COLLATE "C" NOT NULL,
    status text NOT NULL CHECK (status IN ('present', 'late', 'excused', 'absent', 'void')),
    method text NOT NULL,
    confidence double precision,
    who text NOT NULL,
    reason text NOT NULL,
    at timestamptz NOT NULL,
    door text COLLATE "C" NOT NULL,
    sequence bigint NOT NULL,
    clock_trusted boolean NOT NULL,
    boot_id text NOT NULL,
    monotonic_s double precision NOT NULL,
    revision integer NOT NULL,
    replaces text COLLATE "C",
    batch uuid NOT NULL DEFAULT this_batch(),
    CHECK (revision > 0 OR status IN ('present', 'late', 'void'))
);
CREATE INDEX ON marks (lecture);
CREATE INDEX ON marks (student, at);
CREATE INDEX ON marks (batch);
CREATE INDEX ON marks (replaces) WHERE replaces IS NOT NULL;

-- In place of foreign keys, which would look up two rows for every mark.
CREATE FUNCTION check_marks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM (SELECT DISTINCT student FROM added) a
            WHERE (SELECT true FROM rollmark.students WHERE id = a.student) IS NULL)
        OR EXISTS (SELECT FROM (SELECT DISTINCT lecture FROM added) a
            WHERE (SELECT true FROM rollmark.lectures WHERE id = a.lecture) IS NULL)
    THEN
        RAISE foreign_key_violation USING MESSAGE = 'A mark names an unknown student or lecture';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER check_marks AFTER INSERT ON marks REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION check_marks();

-- Each pair of marks is here both ways round.
CREATE TABLE clashes (
    mark text COLLATE "C" REFERENCES marks ON DELETE CASCADE,
    other_mark text COLLATE "C" REFERENCES marks ON DELETE CASCADE,
    position bigint NOT NULL,
    PRIMARY KEY (mark, other_mark)
);
CREATE INDEX ON clashes (position);
CREATE INDEX ON clashes (other_mark);

-- Whether a mark says where its student stood, and when.
CREATE FUNCTION is_sighting(m marks) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT m.revision = 0 AND m.clock_trusted AND m.status <> 'void'
        AND m.method NOT IN ('photo', 'sheet')
$$;

-- Where a door's place is not known, another course stands in for another place.
CREATE FUNCTION are_distant(a marks, b marks) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        (SELECT count(DISTINCT regexp_replace(lower(place), '[[:space:][:punct:]]', '', 'g')) = 2
            FROM rollmark.doors WHERE id IN (a.door, b.door) AND place <> '' HAVING count(*) = 2),
        (SELECT count(DISTINCT course) = 2 FROM rollmark.lectures
            WHERE id IN (a.lecture, b.lecture)))
$$;

-- Gives positions to the batches that have committed, and returns the last position. Clashes are
-- looked for here, where each of two doors that wrote at once can see the other's marks.
CREATE FUNCTION number_batches() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = rollmark, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    travel interval := (SELECT travel_time FROM site);
    head bigint;
    fresh uuid;
BEGIN
    IF EXISTS (SELECT FROM batches WHERE position IS NULL) THEN
        LOCK TABLE clashes IN SHARE ROW EXCLUSIVE MODE;
    ELSE
        RETURN (SELECT coalesce(max(position), 0) FROM batches);
    END IF;
    head := (SELECT coalesce(max(position), 0) FROM batches);
    FOR fresh IN SELECT id FROM batches WHERE position IS NULL ORDER BY written_at LOOP
        head := head + 1;
        UPDATE batches SET position = head, (marks, courses) = (
            SELECT sum(made), array_agg(DISTINCT (SELECT course FROM lectures WHERE id = lecture))
            FROM (SELECT lecture, count(*) AS made FROM marks WHERE batch = fresh GROUP BY 1) m)
        WHERE id = fresh;
        INSERT INTO clashes
        SELECT pair.*, head FROM marks m,
            LATERAL (SELECT o.id FROM marks o
                WHERE o.student = m.student AND o.at BETWEEN m.at - travel AND m.at + travel
                    AND CASE WHEN o.door <> m.door AND is_sighting(o) THEN are_distant(m, o) END
                OFFSET 0) o,
            LATERAL (VALUES (m.id, o.id), (o.id, m.id)) pair
        WHERE m.batch = fresh AND is_sighting(m)
        ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN head;
END $$;

-- Withdrawals of consent. They reach every door, whether or not templates are shared.
CREATE TABLE withdrawals (
    id text COLLATE "C" PRIMARY KEY,
    student text COLLATE "C" NOT NULL,
    purpose text NOT NULL,
    batch uuid NOT NULL DEFAULT this_batch()
);
CREATE INDEX ON withdrawals (student, purpose);

-- A consent and its template, sealed with the site key.
CREATE TABLE shared_enrolments (
    student text COLLATE "C",
    purpose text,
    enrolment text NOT NULL,
    withdrawals integer NOT NULL,  -- how many came before it
    key_fingerprint text NOT NULL,
    keep_until timestamptz NOT NULL,
    sealed bytea NOT NULL,
    batch uuid NOT NULL DEFAULT this_batch(),
    PRIMARY KEY (student, purpose)
);
CREATE INDEX ON shared_enrolments (keep_until);

CREATE TABLE erased_enrolments (
    enrolment text PRIMARY KEY,
    reason text NOT NULL,
    batch uuid NOT NULL DEFAULT this_batch()
);

CREATE FUNCTION erase_withdrawn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM rollmark.shared_enrolments WHERE student = new.student AND purpose = new.purpose;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_withdrawn AFTER INSERT ON withdrawals
    FOR EACH ROW EXECUTE FUNCTION erase_withdrawn();

CREATE FUNCTION check_in(door text, place text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
    INSERT INTO doors VALUES (door, session_user, place, now())
    ON CONFLICT (id) DO UPDATE SET role = session_user, place = excluded.place, last_sync = now();
    DELETE FROM shared_enrolments WHERE keep_until < now();
$$;
