"""Simulated cameras, heads and pens, for the demo, the tests and the benchmarks."""
