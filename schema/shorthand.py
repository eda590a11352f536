"""In Python, a dataset object may stand in a spec for its id, or for a selection of all of it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from blockmotif.schema.base import Spec

Held = TypeVar("Held")


def spell_out(
    spec: Spec | Mapping[str, Any] | None,
    fields: Mapping[str, Any],
    dataset_type: type[Held] | tuple[type[Held], ...],
    id_of: Callable[[Held], str],
) -> dict[str, Any]:
    """The spec, overridden by `fields`, as plain values."""

    def plain(value: Any, key: str = "") -> Any:
        if isinstance(value, dataset_type):
            return id_of(value) if key == "dataset" else {"dataset": id_of(value)}
        if key == "data" and isinstance(value, str):  # the id that a job's result gives
            return {"dataset": value}
        if isinstance(value, Spec):
            return value.model_dump(mode="json")
        if isinstance(value, Mapping):
            return {name: plain(item, name) for name, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [plain(item) for item in value]
        return value.tolist() if hasattr(value, "tolist") else value

    return {**plain(spec or {}), **plain(fields)}
