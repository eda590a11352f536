"""The views of an association."""

from blockmotif.core.present.kinds.association.view import VIEW

__all__ = ["VIEW"]
