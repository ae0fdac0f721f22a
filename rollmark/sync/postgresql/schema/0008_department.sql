-- Terms, holidays, leave, tags, thresholds and students' links, as a door has them. Days are in the
-- site's time zone, and both ends are included. A row is marked as removed, and never deleted.

CREATE DOMAIN day AS date CHECK (VALUE BETWEEN '1971-01-01' AND '2199-12-31');

CREATE TABLE terms (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    first_day day NOT NULL,
    last_day day NOT NULL CHECK (last_day >= first_day),
    removed boolean NOT NULL DEFAULT false,
    batch uuid NOT NULL
);
CREATE TABLE holidays (LIKE terms INCLUDING ALL);

-- Its reason is in `sealed_items`.
CREATE TABLE leave (
    id text COLLATE "C" PRIMARY KEY DEFAULT replace(gen_random_uuid()::text, '-', ''),
    student text COLLATE "C" NOT NULL REFERENCES students,
    course text COLLATE "C",  -- null: all of theirs
    first_day day NOT NULL,
    last_day day NOT NULL CHECK (last_day >= first_day),
    who text NOT NULL DEFAULT session_user,
    at timestamptz NOT NULL DEFAULT now() CHECK (isfinite(at)),
    removed boolean NOT NULL DEFAULT false,
    batch uuid NOT NULL
);
CREATE INDEX ON leave (student);

CREATE TABLE tags (
    student text COLLATE "C" REFERENCES students,
    name text,
    value text NOT NULL,  -- empty: it was taken off
    batch uuid NOT NULL,
    PRIMARY KEY (student, name)
);

CREATE TABLE thresholds (
    id text COLLATE "C" PRIMARY KEY,  -- the tag of the students whom it is for; empty: everybody
    rate double precision CHECK (rate > 0 AND rate <= 1),
    missed_in_a_row integer CHECK (missed_in_a_row > 0),
    batch uuid NOT NULL
);

-- Digests of links, and revocations of them.
CREATE TABLE student_links (
    id text COLLATE "C" PRIMARY KEY,
    student text COLLATE "C" NOT NULL REFERENCES students,
    generation integer NOT NULL,
    revokes boolean NOT NULL,
    at timestamptz NOT NULL CHECK (isfinite(at)),
    batch uuid NOT NULL
);
CREATE INDEX ON student_links (student);

CREATE FUNCTION keep_removed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    new.removed := true;
    DELETE FROM sealed_items WHERE kind = 'reason' AND subject = new.id;
    RETURN new;
END $$;
CREATE TRIGGER keep_removed BEFORE UPDATE ON leave FOR EACH ROW
    WHEN (old.removed OR new.removed) EXECUTE FUNCTION keep_removed();

CREATE FUNCTION move_leave() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rollmark.leave
    SET course = coalesce(new.new_code, course), removed = new.new_code IS NULL
    WHERE course = new.old_code;
    RETURN NULL;
END $$;
CREATE TRIGGER move_leave AFTER INSERT ON course_moves FOR EACH ROW EXECUTE FUNCTION move_leave();

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{terms,holidays,leave,tags,thresholds,student_links}'::text[] LOOP
        EXECUTE format($each$
            CREATE INDEX ON %1$I (batch);
            CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON %1$I
                FOR EACH ROW EXECUTE FUNCTION note_batch();
            GRANT SELECT, INSERT, UPDATE (batch) ON %1$I TO %2$I;
        $each$, name, current_database() || '_doors');
    END LOOP;
    EXECUTE format($grants$
        GRANT UPDATE (name, first_day, last_day, removed) ON terms, holidays TO %1$I;
        GRANT UPDATE (student, course, removed) ON leave TO %1$I;
        GRANT UPDATE (value) ON tags TO %1$I;
        GRANT UPDATE (rate, missed_in_a_row) ON thresholds TO %1$I;

        GRANT SELECT ON terms, holidays, leave, tags, thresholds TO %2$I;
        GRANT INSERT (student, course, first_day, last_day), UPDATE (removed) ON leave TO %2$I;
    $grants$, current_database() || '_doors', current_database() || '_office');
END $$;
