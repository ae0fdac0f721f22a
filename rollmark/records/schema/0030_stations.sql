-- A browser that a lecturer has paired as a station. Like a login, it is kept as a digest, ends
-- with the account behind it, and is in no backup.
CREATE TABLE stations (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    paired_at REAL NOT NULL,
    digest TEXT NOT NULL UNIQUE
) STRICT;
