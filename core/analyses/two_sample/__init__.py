"""Compare two graphs or two cohorts, cell by cell."""
