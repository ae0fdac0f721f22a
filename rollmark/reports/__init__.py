"""The register, and its Excel and CSV files."""
