"""Who wrote this exam script, and why we think so. It informs an examiner and decides nothing."""
