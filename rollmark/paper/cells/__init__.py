"""Finding a table's signature cells, and reading what each holds."""
