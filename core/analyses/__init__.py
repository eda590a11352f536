"""Each job kind, from a spec to a result."""
