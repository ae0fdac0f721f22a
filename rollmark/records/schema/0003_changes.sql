-- group_members holds today's groups. Undoing these gives the groups of an earlier day, so that a
-- student who changes lab is not absent from the new lab's past lectures.
CREATE TABLE group_changes (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    course TEXT NOT NULL REFERENCES courses,
    student TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    group_name TEXT NOT NULL,
    joined INTEGER NOT NULL,  -- 0: they left it
    at REAL NOT NULL
) STRICT;
CREATE INDEX group_changes_by_course ON group_changes (course);

-- Lectures cancelled because a timetable no longer had them. A later timetable can bring these
-- back, but not those that a person cancelled.
CREATE TABLE dropped_lectures (
    lecture TEXT PRIMARY KEY REFERENCES lectures ON DELETE CASCADE
) STRICT;
