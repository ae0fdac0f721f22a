CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    folded_name TEXT NOT NULL UNIQUE,  -- phones capitalise what is typed
    role TEXT NOT NULL CHECK (role IN ('administrator', 'lecturer')),
    password_hash TEXT NOT NULL
) STRICT;

CREATE TABLE account_courses (
    account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    course TEXT NOT NULL REFERENCES courses ON DELETE CASCADE,
    PRIMARY KEY (account, course)
) STRICT;

-- Logins and tokens are kept as SHA-256 digests, so a copy of the database lets nobody in.
CREATE TABLE logins (
    digest TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    csrf TEXT NOT NULL,
    idle_s REAL NOT NULL,
    started_at REAL NOT NULL,
    seen_at REAL NOT NULL
) STRICT;

CREATE TABLE failed_logins (
    name_digest TEXT NOT NULL,  -- people type their password into the name field
    address TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;

CREATE TABLE api_tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    label TEXT NOT NULL,
    created_at REAL NOT NULL
) STRICT;
