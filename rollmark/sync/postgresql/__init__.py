"""One PostgreSQL database that many doors write to and read from."""
