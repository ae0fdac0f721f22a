-- Lectures whose queue at this kiosk outlasted the late minute. Until then, arrivals are on time.
CREATE TABLE queues (lecture TEXT PRIMARY KEY REFERENCES lectures, until REAL NOT NULL) STRICT;
