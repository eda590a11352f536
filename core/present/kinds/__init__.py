"""The views of each kind of result. Those of kind K are the class `VIEW` of the module K here."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from blockmotif.core.context import Outcome
from blockmotif.core.present.view import View


def view_of(outcome: Outcome[Any], labels: Mapping[str, str] | None = None) -> View[Any]:
    """`labels` gives other names to the user's labels."""
    view: type[View[Any]] = import_module(f"{__name__}.{outcome.result.kind}").VIEW
    return view(outcome, labels)
