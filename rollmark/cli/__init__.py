"""The `rollmark` command: parse, call, print."""
