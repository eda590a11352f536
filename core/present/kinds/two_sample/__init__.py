"""The views of a comparison."""

from blockmotif.core.present.kinds.two_sample.view import VIEW

__all__ = ["VIEW"]
