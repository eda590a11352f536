"""The views of a motif test."""

from blockmotif.core.present.kinds.motif_test.view import VIEW

__all__ = ["VIEW"]
