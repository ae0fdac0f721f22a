"""Marking a class from photos of the room."""
