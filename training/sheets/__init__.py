"""Invents sign-in sheets, and trains the networks that read their cells."""
