-- Courses that were given another code or deleted, so that other doors and restores do the same.
CREATE TABLE course_moves (
    id TEXT PRIMARY KEY,
    old_code TEXT NOT NULL,
    new_code TEXT,  -- null: it was deleted
    shared INTEGER NOT NULL  -- 0: it concerns this door alone
) STRICT;
