"""Find blocks, hierarchy and motifs from edges alone, and test them on what was held out."""
