"""Pen sources: pads, and traces saved as files."""
