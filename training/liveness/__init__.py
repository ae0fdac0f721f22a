"""Trains the network that tells a turning head from a moving picture."""
