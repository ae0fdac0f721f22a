-- Attempts made while the door did not know the time, and so could not know the lecture.
CREATE TABLE held_attempts (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    student TEXT NOT NULL REFERENCES students,
    guess TEXT NOT NULL,  -- the lecture that the door had open
    method TEXT,  -- null: it failed, and its try and review stand under the guess for now
    confidence REAL,
    shown_at REAL NOT NULL,  -- by the door's clock; the true time, once that is known
    boot_id TEXT NOT NULL,
    monotonic_s REAL NOT NULL,
    timed INTEGER NOT NULL DEFAULT 0  -- its time is known, but the student had no lecture then
) STRICT;
CREATE INDEX held_attempts_by_boot ON held_attempts (boot_id, timed, student);

-- Names this kiosk's backups. Unlike the door's id, it stays the same through a restore.
INSERT INTO site VALUES ('backup_name', lower(hex(randomblob(4))));
