"""Consent, sample quality, templates and erasure."""
