"""Selections of nodes and edges, their blocks, and counts by cell and by node."""
