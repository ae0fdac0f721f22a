"""A sample lecture, played through the real door."""
