"""Blocks, hierarchy and motifs, found from edges alone."""
