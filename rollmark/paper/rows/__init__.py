"""Matching rows to students, and checking their signatures."""
