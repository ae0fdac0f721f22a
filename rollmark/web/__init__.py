"""The door screen, the lecturers' pages and the JSON API."""
