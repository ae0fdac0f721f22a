"""Printing and reading sign-in sheets."""
