-- A row of `lectures` is now an entry, and several may count as one lecture. Each rule here is a
-- door's rule, in the module that it names, and the tests hold the two equal.

ALTER TABLE lectures RENAME COLUMN taken TO watched;  -- a working door saw it begin
ALTER TABLE lectures
    ADD COLUMN taken boolean,  -- a person's word; null: it was if anybody came
    ADD COLUMN listed text,  -- as its timetable last gave it
    ADD COLUMN due_end timestamptz;  -- if it was ended early, when it would have ended
ALTER TABLE site ADD COLUMN zone text NOT NULL DEFAULT current_setting('TimeZone');  -- of its weeks
CREATE INDEX ON marks (lecture, student) WHERE revision > 0;

-- An import used to cancel lectures at which only absences had been recorded.
UPDATE lectures l SET cancelled = false, dropped = false WHERE cancelled AND dropped AND (
    SELECT bool_or(status = 'absent') AND NOT bool_or(status IN ('present', 'late'))
    FROM marks WHERE lecture = l.id);

-- Which entries are one lecture: records/merging.py.

CREATE TYPE merged AS (
    id text COLLATE "C", group_name text, starts_at timestamptz, ends_at timestamptz, rank integer,
    ids text[] COLLATE "C");

CREATE FUNCTION merge_entries(entries lectures[]) RETURNS SETOF merged
LANGUAGE plpgsql STABLE SET search_path = rollmark, pg_temp AS $$
DECLARE
    made merged[] := '{}';
    run merged;
    e record;
    host integer;
BEGIN
    FOR e IN
        SELECT *, 2 * cancelled::int + on_the_spot::int AS rank FROM unnest(entries)
        ORDER BY rank, group_name COLLATE "C", starts_at, ends_at, id COLLATE "C"
    LOOP
        IF run.rank < e.rank THEN
            made := made || run;
            run := NULL;
        END IF;
        host := CASE WHEN e.rank > 0 THEN (
            SELECT l.ordinality FROM unnest(made) WITH ORDINALITY l, LATERAL (SELECT
                e.on_the_spot AND l.rank IN (0, 2) AS stands_for,
                least(e.ends_at, l.ends_at) - greatest(e.starts_at, l.starts_at) AS shared,
                least(e.ends_at - e.starts_at, l.ends_at - l.starts_at) AS shorter) pair
            WHERE l.rank < e.rank
                AND (l.group_name = e.group_name OR e.group_name = '' AND stands_for)
                AND (stands_for AND l.starts_at >= e.starts_at
                        AND l.starts_at - e.starts_at < '30 minutes'
                    OR shared > CASE WHEN e.cancelled AND l.rank = 0 THEN shorter / 2 ELSE '0' END)
            ORDER BY l.group_name <> e.group_name, shared DESC, l.starts_at, l.id LIMIT 1) END;
        IF host IS NOT NULL THEN
            made[host].ids := made[host].ids || e.id;
        ELSIF run.group_name = e.group_name AND (e.starts_at < run.ends_at
            OR e.starts_at = run.starts_at AND NOT e.on_the_spot)
        THEN
            IF e.starts_at = run.starts_at THEN
                run.id := least(run.id COLLATE "C", e.id);
            END IF;
            run.ends_at := greatest(run.ends_at, e.ends_at);
            run.ids := run.ids || e.id;
        ELSE
            IF run.id IS NOT NULL THEN
                made := made || run;
            END IF;
            run := (e.id, e.group_name, e.starts_at, e.ends_at, e.rank, ARRAY[e.id]);
        END IF;
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(made || run) l WHERE l.id IS NOT NULL;
END $$;

-- The marks that nothing has replaced. Of a student's at a lecture, the highest `precedence` wins.
CREATE VIEW standing_marks AS
SELECT m.*, 4 * revision::bigint + CASE status
    WHEN 'present' THEN 3 WHEN 'late' THEN 2 WHEN 'excused' THEN 1 ELSE 0 END AS precedence
FROM marks m WHERE NOT EXISTS (SELECT FROM marks newer WHERE newer.replaces = m.id OFFSET 0);

-- Each lecture once: records/lectures.py.
CREATE OR REPLACE VIEW merged_lectures AS
SELECT c.id AS course, l.id AS counts_as, l.ids, l.group_name, l.starts_at, l.ends_at, about.title,
    coalesce(about.rooms, '{}') AS rooms, l.rank >= 2 AS cancelled, about.taken
FROM courses c
CROSS JOIN LATERAL merge_entries(ARRAY(SELECT e FROM lectures e WHERE e.course = c.id)) l
CROSS JOIN LATERAL (
    SELECT (array_agg(title
            ORDER BY title = '', e.id <> l.id, cancelled, on_the_spot, e.starts_at, e.id))[1] AS title,
        array_agg(DISTINCT room) FILTER (WHERE room <> '' AND cancelled = (l.rank >= 2)) AS rooms,
        coalesce(bool_and(taken) FILTER (WHERE cancelled = (l.rank >= 2)), EXISTS (
            SELECT FROM standing_marks m
            WHERE m.lecture = ANY (l.ids) AND m.status IN ('present', 'late') AND NOT EXISTS (
                SELECT FROM standing_marks o WHERE o.lecture = ANY (l.ids) AND o.student = m.student
                    AND o.revision > 0 AND o.revision > m.revision AND o.status <> 'void' OFFSET 0)
        )) AS taken
    FROM lectures e WHERE e.id = ANY (l.ids)
) about;

-- What each student owes: reports/owing.py. A lecture that is not over has infinite times here.

CREATE FUNCTION was_in_course(m memberships, since timestamptz, until timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM jsonb_array_elements(m.earlier_spells) spell
        WHERE to_timestamp((spell -> 0)::float8) <= since
            AND until <= to_timestamp((spell ->> 1)::float8))
$$;

CREATE FUNCTION is_in_group(m memberships, name text, at timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        (SELECT NOT (change -> 2)::boolean
            FROM jsonb_array_elements(m.group_changes) WITH ORDINALITY changes (change, n)
            WHERE change ->> 1 = name AND to_timestamp((change -> 0)::float8) > at
            ORDER BY n LIMIT 1),
        name = ANY (m.groups))
$$;

CREATE FUNCTION owes(m memberships, name text, since timestamptz, until timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT (m.joined_at <= since AND until <= coalesce(m.left_at, 'infinity')
            OR m.earlier_spells <> '[]' AND rollmark.was_in_course(m, since, until))
        AND CASE WHEN name = '' THEN true WHEN m.group_changes = '[]' THEN name = ANY (m.groups)
            ELSE rollmark.is_in_group(m, name, since) END
$$;

CREATE FUNCTION stem(name text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(lower(name), '[ ._-]*([0-9]+[a-z]?|(^|[ ._-])[^ ._-])$', '')
$$;

CREATE TYPE cell AS (
    lecture text COLLATE "C", group_name text, starts_at timestamptz, ends_at timestamptz,
    since timestamptz, title text, owed boolean, status text, counted_at text COLLATE "C");

-- Of a student's lectures at one time, only the one that is best for them counts.
CREATE FUNCTION count_overlaps_once(cells cell[]) RETURNS cell[] LANGUAGE sql STABLE AS $$
    WITH ranked AS (
        SELECT *, coalesce(array_position('{present,late,excused,absent}', status), 5) AS rank,
            status = 'cancelled'
                OR status IN ('present', 'late') AND group_name <> '' AND NOT owed AS apart
        FROM unnest(cells))
    SELECT array_agg((c.lecture, c.group_name, c.starts_at, c.ends_at, c.since, c.title, c.owed,
        CASE WHEN best.lecture IS NULL THEN c.status ELSE 'counted elsewhere' END,
        best.lecture)::rollmark.cell ORDER BY c.starts_at, c.lecture)
    FROM ranked c LEFT JOIN LATERAL (
        SELECT o.lecture FROM ranked o
        WHERE NOT (c.apart OR o.apart) AND o.group_name <> c.group_name
            AND o.starts_at < c.ends_at AND c.starts_at < o.ends_at AND (c.rank < 5 OR o.rank < 3)
            AND (o.rank, o.starts_at, o.lecture) < (c.rank, c.starts_at, c.lecture)
        ORDER BY o.rank, o.starts_at, o.lecture LIMIT 1) best ON true
$$;

-- Each visit makes up for one matching lecture. With none left to make up, it is spare.
CREATE FUNCTION let_visits_stand_in(cells cell[], m memberships, zone text) RETURNS SETOF cell
LANGUAGE plpgsql STABLE SET search_path = rollmark, pg_temp AS $$
DECLARE
    visit cell;
    own record;
BEGIN
    FOR v IN 1 .. cardinality(cells) LOOP
        visit := cells[v];
        CONTINUE WHEN visit.group_name = '' OR visit.status NOT IN ('present', 'late')
            OR visit.owed AND m.group_changes = '[]';
        SELECT n, lecture, need INTO own FROM (
            SELECT *, alike AND likeness = max(likeness) FILTER (WHERE alike) OVER () AS matches
            FROM (
                SELECT c.ordinality::int AS n, c.lecture, c.status,
                    array_position('{absent,not yet,not taken,excused}', c.status) AS need,
                    c.starts_at < visit.ends_at AND visit.starts_at < c.ends_at AS at_once,
                    c.group_name NOT IN ('', visit.group_name) AND (
                        stem(c.group_name) = stem(visit.group_name)
                        OR stem(visit.group_name) NOT IN (SELECT stem(unnest(m.groups)))) AS alike,
                    (stem(c.title) = stem(visit.title))::int
                        + (lower(c.title) = lower(visit.title))::int AS likeness
                FROM unnest(cells) WITH ORDINALITY c
                WHERE c.owed AND date_trunc('week', c.starts_at AT TIME ZONE zone)
                        = date_trunc('week', visit.starts_at AT TIME ZONE zone)
                    AND NOT is_in_group(m, visit.group_name, c.since)
            ) owed
        ) candidates
        WHERE (matches OR at_once) AND status <> 'cancelled'
        ORDER BY need, need IS NOT NULL AND NOT at_once, n LIMIT 1;
        IF own.need IS NOT NULL THEN
            cells[own.n].status := 'counted elsewhere';
            cells[own.n].counted_at := visit.lecture;
        ELSIF own.n IS NOT NULL AND NOT visit.owed THEN
            cells[v].status := 'counted elsewhere';
            cells[v].counted_at := own.lecture;
        END IF;
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(cells) WHERE counted_at IS NOT NULL;
END $$;

-- The register as each lecture's own marks have it.
CREATE VIEW attendance_by_marks AS
SELECT l.course, l.counts_as AS lecture, l.group_name, l.starts_at, l.ends_at, l.title, l.cancelled,
    l.rooms, span.since, r.student, coalesce(r.owed, false) AS owed,
    CASE WHEN l.cancelled THEN 'cancelled' WHEN r.status IS NOT NULL THEN r.status
        WHEN l.ends_at > now() THEN 'not yet' WHEN l.taken THEN 'absent' ELSE 'not taken'
    END AS status,
    r.method, r.confidence, r.who, r.reason, r.at AS marked_at, r.door, r.id AS mark
FROM merged_lectures l
CROSS JOIN LATERAL (SELECT
    CASE WHEN l.ends_at > now() THEN 'infinity' ELSE l.starts_at END AS since,
    CASE WHEN l.ends_at > now() THEN 'infinity' ELSE l.ends_at END AS until) span
CROSS JOIN LATERAL (
    SELECT * FROM (
        SELECT DISTINCT ON (student) * FROM standing_marks m
        WHERE m.lecture = ANY (l.ids) AND m.status <> 'void'
        ORDER BY student, precedence DESC, id DESC
    ) in_force
    FULL JOIN (
        SELECT student, true AS owed FROM memberships m
        WHERE m.course = l.course AND owes(m, l.group_name, span.since, span.until)
    ) expected USING (student)
) r;

CREATE VIEW counted_elsewhere AS
SELECT theirs.course, theirs.student, c.lecture, c.counted_at
FROM (
    SELECT course, student, bool_or(overlapped) AS overlapped,
        bool_or(group_name <> '' AND NOT owed) AS visited,
        array_agg((lecture, group_name, starts_at, ends_at, since, title, owed, status, NULL)::cell
            ORDER BY starts_at, lecture) AS cells
    FROM (
        SELECT *, coalesce(starts_at < max(ends_at) OVER (
            PARTITION BY course, student ORDER BY starts_at, lecture
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), false) AS overlapped
        FROM attendance_by_marks a
        WHERE a.course IN (SELECT course FROM lectures WHERE group_name <> '')
    ) in_order
    GROUP BY course, student
) theirs
JOIN memberships m USING (course, student)
CROSS JOIN LATERAL let_visits_stand_in(
    CASE WHEN overlapped THEN count_overlaps_once(cells) ELSE cells END, m, (SELECT zone FROM site)) c
WHERE overlapped OR visited OR m.group_changes <> '[]';

CREATE OR REPLACE VIEW attendance AS
SELECT a.course, a.lecture, a.group_name, a.starts_at, a.ends_at, a.title, a.cancelled, a.student,
    s.name, CASE WHEN e.lecture IS NULL THEN a.status ELSE 'counted elsewhere' END AS status,
    a.method, a.confidence, a.who, a.reason, a.marked_at, a.door, a.mark, a.rooms, e.counted_at
FROM attendance_by_marks a
JOIN students s ON s.id = a.student
LEFT JOIN counted_elsewhere e
    ON e.course = a.course AND e.lecture = a.lecture AND e.student = a.student;

-- Corrections, and those whose authors had not seen each other's: records/marks.py and disputes.py.

CREATE VIEW conflicts AS
SELECT l.course, l.counts_as AS lecture, l.starts_at, w.student, w.status, w.who, w.reason,
    w.id AS mark, o.status AS other_status, o.who AS other_who, o.reason AS other_reason,
    o.id AS other_mark
FROM merged_lectures l
CROSS JOIN LATERAL (
    SELECT DISTINCT ON (student) * FROM standing_marks WHERE lecture = ANY (l.ids) AND revision > 0
    ORDER BY student, precedence DESC, id DESC) w
JOIN standing_marks o ON o.lecture = ANY (l.ids) AND o.student = w.student AND o.status <> w.status
WHERE CASE WHEN o.revision > 0
    THEN o.revision = w.revision OR w.replaces IS NOT NULL OR o.lecture <> w.lecture
    ELSE w.status = 'absent' AND o.status <> 'void' AND o.lecture <> w.lecture END;

CREATE FUNCTION overrule(named text, student text, status text, reason text)
RETURNS void LANGUAGE plpgsql SET search_path = rollmark, pg_temp AS $$
DECLARE
    entry text;
    ids text[];
    seen text[];
BEGIN
    SELECT l.counts_as, l.ids INTO entry, ids FROM merged_lectures l
    WHERE course = (SELECT course FROM lectures WHERE id = named) AND named = ANY (l.ids);
    IF NOT FOUND THEN
        RAISE 'There is no lecture %', named;
    END IF;
    entry := coalesce((SELECT min(m.lecture) FROM standing_marks m WHERE m.lecture = ANY (ids)
        AND m.student = overrule.student AND m.revision = 0 AND m.status <> 'void'), entry);
    seen := ARRAY(SELECT m.id FROM standing_marks m
        WHERE m.lecture = ANY (ids) AND m.student = overrule.student AND (m.revision > 0
            OR m.status <> 'void' AND (overrule.status = 'void' OR m.lecture <> entry)));
    INSERT INTO marks
    SELECT replace(gen_random_uuid()::text, '-', ''), overrule.student, new.lecture, new.status,
        'lecturer', NULL, session_user, new.reason, now(), 'central', 0, true, '', 0, new.revision,
        new.replaces
    FROM (
        SELECT m.lecture, 'void', '', 0, m.id FROM marks m WHERE m.id = ANY (seen[2:])
        UNION ALL
        SELECT entry, overrule.status, overrule.reason, coalesce(max(m.revision), 0) + 1, seen[1]
        FROM marks m WHERE m.lecture = ANY (ids) AND m.student = overrule.student
    ) new (lecture, status, reason, revision, replaces);
END $$;

CREATE OR REPLACE FUNCTION correct(lecture text, student text, status text, reason text DEFAULT '')
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    IF status NOT IN ('present', 'late', 'excused', 'absent') THEN
        RAISE 'A status is one of present, late, excused, absent, not %', status;
    END IF;
    PERFORM overrule(lecture, student, status, reason);
END $$;

CREATE FUNCTION clear(lecture text, student text, reason text DEFAULT '')
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
    SELECT overrule(lecture, student, 'void', reason)
$$;

-- The office edits one row of `lectures`. These do the rest of what a door would.

CREATE FUNCTION tidy_entry() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.dropped := old.dropped AND new.cancelled = old.cancelled;
    IF (new.starts_at, new.ends_at) <> (old.starts_at, old.ends_at) THEN
        new.due_end := NULL;
        IF NOT (new.starts_at, new.ends_at) OVERLAPS (old.starts_at, old.ends_at) THEN
            new.watched := false;
            new.taken := NULL;
        END IF;
    END IF;
    RETURN new;
END $$;
CREATE TRIGGER tidy_entry BEFORE UPDATE ON lectures FOR EACH ROW
    WHEN (current_setting('rollmark.at_door', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION tidy_entry();

CREATE FUNCTION change_other_entries() RETURNS trigger
LANGUAGE plpgsql SET search_path = rollmark, pg_temp AS $$
BEGIN
    UPDATE lectures e SET
        group_name = CASE WHEN n.group_name <> o.group_name THEN n.group_name ELSE e.group_name END,
        starts_at = CASE WHEN moved THEN n.starts_at ELSE e.starts_at END,
        ends_at = CASE WHEN moved THEN n.ends_at ELSE e.ends_at END,
        cancelled = CASE WHEN n.cancelled <> o.cancelled THEN n.cancelled ELSE e.cancelled END,
        taken = CASE WHEN n.taken IS DISTINCT FROM o.taken THEN n.taken ELSE e.taken END
    FROM (SELECT DISTINCT course FROM was) c
    CROSS JOIN LATERAL merge_entries(ARRAY(
        SELECT l FROM lectures l WHERE l.course = c.course AND l.id NOT IN (SELECT id FROM was)
        UNION ALL SELECT ROW(w.*)::lectures FROM was w WHERE w.course = c.course)) l
    JOIN was o ON o.id = l.id
    JOIN changed n ON n.id = l.id
    CROSS JOIN LATERAL (SELECT (n.starts_at, n.ends_at) <> (o.starts_at, o.ends_at) AS moved) times
    WHERE e.id = ANY (l.ids) AND e.id NOT IN (SELECT id FROM was);
    RETURN NULL;
END $$;
CREATE TRIGGER change_other_entries AFTER UPDATE ON lectures
    REFERENCING OLD TABLE AS was NEW TABLE AS changed FOR EACH STATEMENT
    WHEN (current_setting('rollmark.at_door', true) IS DISTINCT FROM 'on' AND pg_trigger_depth() = 0)
    EXECUTE FUNCTION change_other_entries();

-- Courses that were given another code or deleted: records/course_moves.py.

CREATE TABLE course_moves (
    n bigint GENERATED ALWAYS AS IDENTITY,
    id text PRIMARY KEY,
    old_code text NOT NULL,
    new_code text  -- null: it was deleted
);

-- Returns false, and does nothing, for the deletion of a course that has marks.
CREATE FUNCTION move_course(move text, old_code text, new_code text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    IF new_code IS NULL THEN
        LOCK TABLE marks IN SHARE MODE;  -- no foreign key would stop one that is on its way
        IF EXISTS (SELECT FROM marks m JOIN lectures l ON l.id = lecture WHERE course = old_code) THEN
            RETURN false;
        END IF;
    ELSIF new_code <> old_code THEN
        INSERT INTO courses SELECT new_code, title, early_minutes, late_minutes, required_share
        FROM courses WHERE id = old_code ON CONFLICT DO NOTHING;
        UPDATE memberships SET course = new_code WHERE course = old_code
            AND student NOT IN (SELECT student FROM memberships WHERE course = new_code);
        UPDATE lectures SET course = new_code WHERE course = old_code;
        UPDATE batches SET courses = array_replace(courses, old_code, new_code)
        WHERE old_code = ANY (courses);
    END IF;
    IF new_code IS DISTINCT FROM old_code THEN
        DELETE FROM memberships WHERE course = old_code;
        DELETE FROM lectures WHERE course = old_code;
        DELETE FROM courses WHERE id = old_code;
    END IF;
    INSERT INTO course_moves (id, old_code, new_code) VALUES (move, old_code, new_code);
    RETURN true;
END $$;

CREATE FUNCTION check_in(door text, place text, door_zone text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
BEGIN
    PERFORM check_in(door, place);
    IF door_zone <> (SELECT zone FROM site) THEN
        UPDATE site SET zone = name FROM pg_timezone_names WHERE name = door_zone;
    END IF;
END $$;

DO $$ BEGIN
    EXECUTE format($grants$
        REVOKE ALL ON FUNCTION overrule, clear, move_course, check_in(text, text, text) FROM PUBLIC;
        GRANT SELECT ON conflicts, course_moves TO %1$I, %2$I;
        GRANT UPDATE (taken) ON lectures TO %1$I, %2$I;
        GRANT UPDATE (listed, due_end) ON lectures TO %1$I;
        GRANT EXECUTE ON FUNCTION move_course, check_in(text, text, text) TO %1$I;
        GRANT EXECUTE ON FUNCTION clear TO %2$I;
    $grants$, current_database() || '_doors', current_database() || '_office');
END $$;

DROP FUNCTION is_expected;
