"""The door: one check-in, from the first pen stroke to the mark."""
