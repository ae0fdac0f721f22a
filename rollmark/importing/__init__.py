"""Rosters, timetables, workbooks and scanned documents, read from the files that people have."""
