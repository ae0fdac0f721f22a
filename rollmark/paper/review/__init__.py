"""The review of an upload: one saved state, which is shown, edited and then recorded."""
