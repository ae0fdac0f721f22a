"""Trains and calibrates the signature image verifier."""
