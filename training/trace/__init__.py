"""Trains and calibrates the pen-trace verifier: `python -m training.trace DATA`."""
