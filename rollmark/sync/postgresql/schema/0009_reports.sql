-- Terms and leave in the register, and the department report. Each rule here is a door's rule, in
-- the module that it names, and the tests hold the two equal.

CREATE INDEX ON leave USING gist (daterange(first_day, last_day, '[]')) WHERE NOT removed;

-- Leave excuses whoever did not come: reports/owing.py.
CREATE OR REPLACE VIEW attendance_by_marks AS
SELECT l.course, l.counts_as AS lecture, l.group_name, l.starts_at, l.ends_at, l.title, l.cancelled,
    l.rooms, span.since, r.student, coalesce(r.owed, false) AS owed,
    CASE WHEN l.cancelled THEN 'cancelled' WHEN r.status IN ('present', 'late') THEN r.status
        WHEN r.student = ANY (away.students) THEN 'excused' WHEN r.status IS NOT NULL THEN r.status
        WHEN l.ends_at > now() THEN 'not yet' WHEN l.taken THEN 'absent' ELSE 'not taken'
    END AS status,
    r.method, r.confidence, r.who, r.reason, r.at AS marked_at, r.door, r.id AS mark, away.day
FROM merged_lectures l
CROSS JOIN LATERAL (SELECT
    CASE WHEN l.ends_at > now() THEN 'infinity' ELSE l.starts_at END AS since,
    CASE WHEN l.ends_at > now() THEN 'infinity' ELSE l.ends_at END AS until) span
CROSS JOIN LATERAL (
    SELECT day, ARRAY(
        SELECT v.student FROM leave v JOIN memberships m USING (student)
        WHERE m.course = l.course AND coalesce(v.course, l.course) = l.course AND NOT v.removed
            AND daterange(v.first_day, v.last_day, '[]') @> day) AS students
    FROM (SELECT (l.starts_at AT TIME ZONE zone)::date AS day FROM site) here OFFSET 0) away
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

CREATE OR REPLACE VIEW attendance AS
SELECT a.course, a.lecture, a.group_name, a.starts_at, a.ends_at, a.title, a.cancelled, a.student,
    s.name, CASE WHEN e.lecture IS NULL THEN a.status ELSE 'counted elsewhere' END AS status,
    a.method, a.confidence, a.who, a.reason, a.marked_at,
    coalesce(door_name(d.role), door_of(a.door, a.mark)) COLLATE "C" AS door, a.mark, a.rooms,
    e.counted_at,
    CASE WHEN cardinality(a.rooms) = 1 THEN a.rooms[1]
        ELSE coalesce(nullif(d.place, ''), array_to_string(a.rooms, ', ')) END AS room,
    a.door AS door_id, a.day,
    (SELECT name FROM terms WHERE NOT removed AND a.day BETWEEN first_day AND last_day
        ORDER BY first_day DESC, id DESC LIMIT 1) AS term
FROM attendance_by_marks a
JOIN students s ON s.id = a.student
LEFT JOIN doors d ON d.id = a.door
LEFT JOIN counted_elsewhere e
    ON e.course = a.course AND e.lecture = a.lecture AND e.student = a.student;

-- The last to have begun: records/terms.py.
CREATE VIEW current_term AS
SELECT name, first_day, last_day FROM terms, site
WHERE NOT removed AND first_day <= (now() AT TIME ZONE zone)::date
ORDER BY first_day DESC, id DESC LIMIT 1;

-- Whether a student's tags have NAME=VALUE, a value, or a name that is not a no: records/tags.py.
CREATE FUNCTION has_tag(tags jsonb, tag text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT EXISTS (
        SELECT FROM jsonb_each_text(tags), lower(regexp_replace(trim(tag), ' *= *', '=')) wanted
        WHERE wanted IN (key || '=' || lower(value), lower(value))
            OR wanted = key AND lower(value) <> ALL ('{no,n,false,0,none,-,n/a}'))
$$;

-- Who has stopped coming: reports/department.py.

CREATE TYPE department_row AS (
    position bigint, id text COLLATE "C", name text, rate double precision, missed_in_a_row bigint,
    last_seen timestamptz, present bigint, late bigint, excused bigint, absent bigint, email text,
    courses text[], tags jsonb, has_left boolean, low_rate boolean, long_run boolean);

-- Both days are included. A null leaves that end open, or takes every course.
CREATE FUNCTION department_between(from_day date, until_day date, of_courses text[] DEFAULT NULL)
RETURNS SETOF department_row
LANGUAGE sql STABLE SET search_path = rollmark, pg_temp SET jit = off AS $$
    WITH period AS (
        SELECT since, until, -- a report on days that are over shows the lists as they were then
            CASE WHEN until <= now() THEN until - interval '1 second' ELSE 'infinity' END AS list_at
        FROM site, LATERAL (SELECT
            coalesce(from_day::timestamp AT TIME ZONE zone, '-infinity') AS since,
            coalesce((until_day + 1)::timestamp AT TIME ZONE zone, 'infinity') AS until) times
    ), taught AS MATERIALIZED (
        SELECT id AS course FROM courses c, period
        WHERE id = ANY (coalesce(of_courses, ARRAY[id])) AND (
            from_day IS NULL AND until_day IS NULL OR EXISTS (
                SELECT FROM merge_entries(ARRAY(SELECT e FROM lectures e WHERE e.course = c.id)) l
                WHERE l.starts_at >= since AND l.starts_at < until))
    ), by_course AS (
        SELECT taught.course, theirs.* FROM taught, period, LATERAL (
            SELECT student, count(*) FILTER (WHERE status = 'present') AS present,
                count(*) FILTER (WHERE status = 'late') AS late,
                count(*) FILTER (WHERE status = 'excused') AS excused,
                max(starts_at) FILTER (WHERE status IN ('present', 'late')) AS last_seen,
                array_agg(starts_at) FILTER (WHERE status = 'absent') AS absences, false AS listed
            FROM attendance a
            WHERE a.course = taught.course AND starts_at >= since AND starts_at < until
            GROUP BY student
            UNION ALL
            SELECT student, 0, 0, 0, NULL, NULL, true FROM memberships m
            WHERE m.course = taught.course AND owes(m, '', list_at, list_at)
            OFFSET 0) theirs
    ), by_student AS (
        SELECT student, sum(present)::bigint AS present, sum(late)::bigint AS late,
            sum(excused)::bigint AS excused, coalesce(sum(cardinality(absences)), 0) AS absent,
            max(seen) AS last_seen, array_agg(DISTINCT course) AS courses,
            NOT bool_or(listed) AS has_left,
            sum((SELECT count(*) FROM unnest(absences) at
                WHERE at > coalesce(seen, '-infinity')))::bigint AS run
        FROM (SELECT *, max(last_seen) OVER (PARTITION BY student) AS seen FROM by_course) c
        GROUP BY student
    ), limits AS (
        SELECT id, rate, missed_in_a_row FROM thresholds
        UNION ALL SELECT '', 0.8, 3 WHERE NOT EXISTS (SELECT FROM thresholds WHERE id = '')
    ), judged AS (
        SELECT b.*, s.name, s.email, own.*,
            -- A rate is compared as it is shown, to a tenth of a per cent.
            NOT has_left AND absent >= 2 AND own.rate * 1000 + 0.5 + 1e-9
                < ceil(coalesce(strictest.rate, 0) * 1000 - 1e-6) AS low_rate,
            NOT has_left AND coalesce(b.run >= strictest.run, false) AS long_run
        FROM by_student b JOIN students s ON s.id = b.student, LATERAL (
            SELECT (present + late)::float8 / nullif(present + late + absent, 0) AS rate,
                coalesce(jsonb_object_agg(t.name, value), '{}') AS tags
            FROM tags t WHERE t.student = b.student AND value <> '') own, LATERAL (
            SELECT max(l.rate), min(missed_in_a_row) FROM limits l
            WHERE l.id = '' OR has_tag(own.tags, l.id)) strictest (rate, run)
    )
    SELECT row_number() OVER (
            ORDER BY has_left, run * long_run::int DESC, rate, run DESC,
                lower(name COLLATE "C"), student),
        student, name, rate, run, last_seen, present, late, excused, absent, email, courses, tags,
        has_left, low_rate, long_run
    FROM judged ORDER BY 1
$$;

CREATE FUNCTION department_in(term text, of_courses text[] DEFAULT NULL)
RETURNS SETOF department_row LANGUAGE plpgsql STABLE SET search_path = rollmark, pg_temp AS $$
DECLARE
    days record;
BEGIN
    SELECT first_day, last_day INTO days FROM terms WHERE NOT removed AND lower(name) = lower(term);
    IF NOT FOUND AND lower(term) <> 'all' THEN
        RAISE 'There is no term %', term;
    END IF;
    RETURN QUERY SELECT * FROM department_between(days.first_day, days.last_day, of_courses);
END $$;

CREATE VIEW department AS
SELECT * FROM department_between(
    (SELECT first_day FROM current_term), (SELECT last_day FROM current_term));

CREATE VIEW lectures_not_taken AS
SELECT l.course, l.counts_as AS lecture, l.group_name, l.starts_at, l.ends_at, l.title,
    array_to_string(l.rooms, ', ') AS room, here.day
FROM merged_lectures l, LATERAL (SELECT (l.starts_at AT TIME ZONE zone)::date AS day FROM site) here
WHERE NOT (l.taken OR l.cancelled) AND l.ends_at <= now()
    AND NOT EXISTS (SELECT FROM holidays WHERE NOT removed AND day BETWEEN first_day AND last_day)
    AND EXISTS (SELECT FROM memberships m
        WHERE m.course = l.course AND owes(m, l.group_name, l.starts_at, l.ends_at));

DO $$ BEGIN
    EXECUTE format('GRANT SELECT ON current_term, department, lectures_not_taken TO %I',
        current_database() || '_office');
END $$;
