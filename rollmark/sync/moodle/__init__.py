"""Moodle's attendance activity, through its web services."""
