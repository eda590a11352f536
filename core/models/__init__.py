"""Block models: motifs, ties, likelihood, fit and sampling."""
