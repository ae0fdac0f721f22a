-- What the records office reads and calls. The tests hold these views equal to a door's register.

-- Lectures that one group started on the spot at several doors, overlapping, count as the first.
CREATE VIEW merged_lectures AS
SELECT course, (array_agg(id ORDER BY starts_at, id))[1] AS counts_as, array_agg(id) AS ids
FROM (
    SELECT *, count(*) FILTER (WHERE opens) OVER (
        PARTITION BY course, group_name, on_the_spot ORDER BY starts_at, id) AS run
    FROM (
        SELECT id, course, group_name, on_the_spot, starts_at,
            NOT on_the_spot OR (starts_at < max(ends_at) OVER (
                PARTITION BY course, group_name, on_the_spot ORDER BY starts_at, id
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) IS NOT TRUE AS opens
        FROM lectures) marked
) numbered
GROUP BY course, group_name, on_the_spot, run;

CREATE FUNCTION is_expected(m memberships, l lectures) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN l.ends_at > now() THEN
        m.left_at IS NULL AND (l.group_name = '' OR l.group_name = ANY (m.groups))
    ELSE
        (m.joined_at <= l.starts_at AND l.ends_at <= coalesce(m.left_at, 'infinity') OR EXISTS (
            SELECT FROM jsonb_array_elements(m.earlier_spells) spell
            WHERE to_timestamp((spell -> 0)::float8) <= l.starts_at
                AND l.ends_at <= to_timestamp((spell ->> 1)::float8)))
        AND (l.group_name = '' OR coalesce(
            (SELECT NOT (change -> 2)::boolean
                FROM jsonb_array_elements(m.group_changes) WITH ORDINALITY changes (change, n)
                WHERE change ->> 1 = l.group_name
                    AND to_timestamp((change -> 0)::float8) > l.starts_at
                ORDER BY n LIMIT 1),
            l.group_name = ANY (m.groups)))
    END
$$;

CREATE VIEW attendance AS
SELECT merged.course, l.id AS lecture, l.group_name, l.starts_at, l.ends_at, l.title, l.cancelled,
    r.student, s.name,
    coalesce(r.status, CASE
        WHEN l.cancelled THEN 'cancelled'
        WHEN l.ends_at > now() THEN 'not yet'
        WHEN l.taken THEN 'absent'
        ELSE 'not taken' END) AS status,
    r.method, r.confidence, r.who, r.reason, r.at AS marked_at, r.door, r.id AS mark
FROM merged_lectures merged
JOIN lectures l ON l.id = merged.counts_as
CROSS JOIN LATERAL (
    SELECT * FROM (
        SELECT DISTINCT ON (student) * FROM marks m
        WHERE m.lecture = ANY (merged.ids) AND m.status <> 'void'
            AND NOT EXISTS (SELECT FROM marks newer WHERE newer.replaces = m.id)
        ORDER BY student, revision DESC, status = 'present' DESC, id DESC
    ) in_force
    FULL JOIN (
        SELECT student FROM memberships m WHERE m.course = l.course AND is_expected(m, l)
    ) expected USING (student)
) r
JOIN students s ON s.id = r.student;

CREATE VIEW distant_doors AS
SELECT m.student, m.lecture, m.at, m.door, here.place, c.mark,
    o.lecture AS other_lecture, o.at AS other_at, o.door AS other_door,
    there.place AS other_place, c.other_mark
FROM clashes c
JOIN marks m ON m.id = c.mark
JOIN marks o ON o.id = c.other_mark
LEFT JOIN doors here ON here.id = m.door
LEFT JOIN doors there ON there.id = o.door;

CREATE FUNCTION correct(lecture text, student text, status text, reason text DEFAULT '')
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = rollmark, pg_temp AS $$
DECLARE
    merged merged_lectures;
BEGIN
    IF status NOT IN ('present', 'late', 'excused', 'absent') THEN
        RAISE 'A status is one of present, late, excused, absent, not %', status;
    END IF;
    SELECT * INTO merged FROM merged_lectures
    WHERE course = (SELECT course FROM lectures WHERE id = lecture) AND lecture = ANY (ids);
    IF NOT FOUND THEN
        RAISE 'There is no lecture %', lecture;
    END IF;
    UPDATE lectures SET taken = true
    WHERE id = merged.counts_as AND NOT taken AND status IN ('present', 'late');
    INSERT INTO marks
    SELECT replace(gen_random_uuid()::text, '-', ''), correct.student, merged.counts_as,
        correct.status, 'lecturer', NULL, session_user, correct.reason, now(), 'central', 0, true,
        '', 0, coalesce(max(m.revision), 0) + 1, NULL
    FROM marks m WHERE m.student = correct.student AND m.lecture = ANY (merged.ids);
END $$;

-- Roles belong to the whole server, so these two are named after the database.
DO $$
DECLARE
    doors text := current_database() || '_doors';
    office text := current_database() || '_office';
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[doors, office] LOOP
        IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name) THEN
            EXECUTE format('CREATE ROLE %I', name);
        END IF;
    END LOOP;
    EXECUTE format($grants$
        GRANT CONNECT, TEMPORARY ON DATABASE %3$I TO %1$I, %2$I;
        GRANT USAGE ON SCHEMA rollmark TO %1$I, %2$I;
        REVOKE ALL ON FUNCTION correct, check_in FROM PUBLIC;
        GRANT SELECT ON migrations, doors, batches, courses, students, memberships, lectures,
            marks, clashes, merged_lectures, attendance, distant_doors TO %1$I, %2$I;
        GRANT INSERT, UPDATE (title, early_minutes, late_minutes, required_share)
            ON courses TO %1$I, %2$I;
        GRANT INSERT, UPDATE (name, email) ON students TO %1$I, %2$I;
        GRANT INSERT (course, student, joined_at, left_at, groups),
            UPDATE (joined_at, left_at, groups) ON memberships TO %1$I, %2$I;
        GRANT INSERT, UPDATE (group_name, starts_at, ends_at, title, room, cancelled)
            ON lectures TO %1$I, %2$I;

        GRANT EXECUTE ON FUNCTION check_in TO %1$I;
        GRANT UPDATE (batch) ON courses, students TO %1$I;
        GRANT INSERT, UPDATE (earlier_spells, group_changes, batch) ON memberships TO %1$I;
        GRANT UPDATE (dropped, taken, batch) ON lectures TO %1$I;
        GRANT SELECT, INSERT ON marks, applied_edits, withdrawals, erased_enrolments TO %1$I;
        GRANT SELECT, INSERT, DELETE ON shared_enrolments TO %1$I;

        GRANT EXECUTE ON FUNCTION correct TO %2$I;
        GRANT SELECT, UPDATE (travel_time) ON site TO %2$I;
    $grants$, doors, office, current_database());
END $$;
