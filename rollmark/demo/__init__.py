"""A sample class, a simulated camera and a simulated pen."""
