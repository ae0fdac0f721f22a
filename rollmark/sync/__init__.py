"""Central records: a folder, PostgreSQL and Moodle."""
