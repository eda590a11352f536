"""Rank models by BIC, test nested ones against each other, and search for motifs."""
