-- Ids that the central database has under what looks like another person's name.
CREATE TABLE id_conflicts (student TEXT PRIMARY KEY, other_name TEXT NOT NULL) STRICT;

-- Students who were given another id, so that a restore can do the same to a backup's.
CREATE TABLE moved_students (
    id TEXT PRIMARY KEY,
    old_id TEXT NOT NULL,
    new_id TEXT NOT NULL,
    name TEXT NOT NULL  -- a copy in which the old id is someone else's is left alone
) STRICT;
