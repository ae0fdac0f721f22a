"""Accounts, logins and tokens, and who may do what."""
