-- The part of a student's name that their class list called the given name.
CREATE TABLE given_names (student TEXT PRIMARY KEY REFERENCES students, given TEXT NOT NULL) STRICT;
