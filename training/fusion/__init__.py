"""Fits the thresholds at which a face and a signature together are accepted."""
