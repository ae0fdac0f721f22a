"""The pen-trace verifier: how a signature was written, not only how it looks."""
