-- A row of `lectures` is now an entry, and `records/merging.py` says which entries are one lecture.
-- Whether attendance was taken follows from the marks, unless a person has said.
DROP TRIGGER sync_changed_lecture;
ALTER TABLE lectures RENAME COLUMN taken TO watched;  -- a working door saw it begin
ALTER TABLE lectures ADD COLUMN taken INTEGER;  -- a person's word; null: nobody has said
ALTER TABLE lectures ADD COLUMN dropped INTEGER NOT NULL DEFAULT 0;  -- cancelled by a timetable
ALTER TABLE lectures ADD COLUMN listed TEXT;  -- JSON: as its timetable last gave it
ALTER TABLE lectures ADD COLUMN due_end REAL;  -- if it was ended early, when it would have
UPDATE lectures SET dropped = cancelled WHERE id IN (SELECT lecture FROM dropped_lectures);
DROP TABLE dropped_lectures;
UPDATE sync_edits SET fields = replace(fields, 'taken', 'watched') WHERE kind = 'lectures';

-- An import used to cancel lectures at which only absences had been recorded.
UPDATE lectures SET cancelled = 0, dropped = 0 WHERE dropped AND (
    SELECT max(status = 'absent') AND NOT max(status IN ('present', 'late'))
    FROM marks WHERE lecture = lectures.id);

CREATE TRIGGER sync_changed_lecture AFTER UPDATE ON lectures
WHEN NOT EXISTS (SELECT 1 FROM site WHERE name = 'expiring') BEGIN
    INSERT INTO sync_edits (kind, course, subject, fields)
    SELECT 'lectures', new.course, new.id, fields FROM (
        -- The two times travel together, or two doors' edits could end a lecture before it starts.
        SELECT iif(new.starts_at != old.starts_at OR new.ends_at != old.ends_at,
                'starts_at ends_at due_end ', '')
            || iif(new.group_name != old.group_name, 'group_name ', '')
            || iif(new.title != old.title, 'title ', '')
            || iif(new.room != old.room, 'room ', '')
            || iif(new.cancelled != old.cancelled OR new.dropped != old.dropped,
                'cancelled dropped ', '')
            || iif(new.watched != old.watched, 'watched ', '')
            || iif(new.taken IS NOT old.taken, 'taken ', '')
            || iif(new.listed IS NOT old.listed, 'listed', '') AS fields
    ) WHERE fields != '';
END;

CREATE INDEX marks_by_people ON marks (lecture, student, revision) WHERE revision > 0;

-- Moodle keeps what has expired here, so that must not look like marks that were taken back.
DELETE FROM moodle_sent WHERE session IN (
    SELECT session FROM moodle_sessions JOIN lectures l ON l.id = lecture
    WHERE NOT watched AND NOT EXISTS (SELECT 1 FROM marks WHERE marks.lecture = l.id));

-- So that the exported files and Moodle get the mended registers.
INSERT INTO sync_edits (token, kind, course) SELECT NULL, 'upgrade', id FROM courses;
