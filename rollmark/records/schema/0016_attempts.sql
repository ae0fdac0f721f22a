-- A try names its attempt, so that a signature which went on after a pause can take its place.
ALTER TABLE failed_tries ADD COLUMN attempt TEXT;
-- Against a practised forger. The student's later signatures at that lecture are weighed with it.
ALTER TABLE failed_tries ADD COLUMN signature_llr REAL;

-- Every attempt that awaits the lecturer has a row, and no longer only a student's latest.
CREATE TABLE all_reviews (
    id TEXT PRIMARY KEY,
    lecture TEXT NOT NULL REFERENCES lectures,
    student TEXT NOT NULL REFERENCES students,
    at REAL NOT NULL,
    cause TEXT NOT NULL,
    confidence REAL,
    sealed_face BLOB,
    sealed_signature BLOB,
    underway INTEGER NOT NULL DEFAULT 0  -- the student is still at the door, and may yet be marked
) STRICT;
INSERT INTO all_reviews SELECT *, 0 FROM reviews;
DROP TABLE reviews;
ALTER TABLE all_reviews RENAME TO reviews;
CREATE INDEX reviews_by_lecture ON reviews (lecture, student);
