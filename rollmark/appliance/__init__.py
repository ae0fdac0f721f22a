"""Rollmark as an unattended machine: installing it, checking it, and keeping it alive."""
