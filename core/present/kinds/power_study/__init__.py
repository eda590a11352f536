"""The views of a power study."""

from blockmotif.core.present.kinds.power_study.view import VIEW

__all__ = ["VIEW"]
