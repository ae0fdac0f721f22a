"""Who wrote this page: cleaning, three modules of evidence, and their fusion."""
