-- Students' links to their own record, and the revocations of them. Rows are only ever added, so
-- two copies merge by taking each other's rows, and neither a sync nor a restore revives a link.
-- A link works until its student has a revocation of the same or a later generation.
CREATE TABLE student_links (
    id TEXT PRIMARY KEY,  -- the SHA-256 digest of the link's secret; random for a revocation
    student TEXT NOT NULL REFERENCES students,
    generation INTEGER NOT NULL,  -- one above the student's last revocation that its author knew
    revokes INTEGER NOT NULL,
    at REAL NOT NULL
) STRICT;
CREATE INDEX student_links_by_student ON student_links (student, revokes, generation);
