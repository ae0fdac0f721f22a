-- What the doors check for a course, or for one of its lectures: records/checks.py.

CREATE TABLE checks (
    course text COLLATE "C" CHECK (length(course) BETWEEN 1 AND 80),
    lecture text COLLATE "C" DEFAULT '',  -- an entry's id; empty: the whole course
    mode text CHECK (mode IN ('both', 'spot', 'face', 'signature', 'none')),  -- null: no choice
    batch uuid NOT NULL,
    PRIMARY KEY (course, lecture)
);
CREATE INDEX ON checks (batch);
CREATE TRIGGER note_batch BEFORE INSERT OR UPDATE ON checks
    FOR EACH ROW EXECUTE FUNCTION note_batch();

-- A move is logged after its course has gone, so this trigger stands in for a foreign key.
CREATE FUNCTION move_checks() RETURNS trigger
LANGUAGE plpgsql SET search_path = rollmark, pg_temp AS $$
BEGIN
    INSERT INTO checks SELECT new.new_code, lecture, mode FROM checks
    WHERE course = new.old_code AND new.new_code IS NOT NULL ON CONFLICT DO NOTHING;
    DELETE FROM checks WHERE course = new.old_code AND course IS DISTINCT FROM new.new_code;
    RETURN NULL;
END $$;
CREATE TRIGGER move_checks AFTER INSERT ON course_moves
    FOR EACH ROW EXECUTE FUNCTION move_checks();

DO $$ BEGIN
    EXECUTE format($grants$
        GRANT SELECT ON checks TO %1$I, %2$I;
        GRANT INSERT, UPDATE (mode, batch) ON checks TO %1$I;
    $grants$, current_database() || '_doors', current_database() || '_office');
END $$;
