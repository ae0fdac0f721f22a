"""Fits the population and the calibrations that score faces."""
