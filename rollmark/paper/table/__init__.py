"""Finding the ruled table in a photo, and flattening it."""
