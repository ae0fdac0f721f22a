"""`make bench`: each module has `run(data)`, which yields one result a line."""
