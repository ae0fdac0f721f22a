"""Matchers. They know arrays, and nothing of students, users' files or the web."""
