"""Trains the handwriting models. Run `python -m training.handwriting --help`."""
