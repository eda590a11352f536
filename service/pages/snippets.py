"""The same request as a command and as Python."""

import json
import shlex
from collections.abc import Iterator
from copy import deepcopy
from pprint import pformat
from typing import Any

from blockmotif.service.pages.study import Json

_SELECTIONS = ("data", "a", "b")
_NESTED = (*_SELECTIONS, "model")
_JSON_WORDS = ("true", "false", "null", "NaN", "Infinity")


def as_command(spec: Json, url: str) -> str:
    """What no flag can say exactly goes through `--set`."""
    rest = deepcopy(spec)
    lines = [["blockmotif", "run", "--url", url], *_take_flags(rest)]
    for name, value in rest.items():
        nests = name in _NESTED and value is not None
        fields = {f"{name}.{key}": item for key, item in value.items()} if nests else {name: value}
        lines += [["--set", f"{path}={_text(inner)}"] for path, inner in fields.items()]
    return " \\\n  ".join(map(shlex.join, lines))


def as_python(spec: Json, url: str) -> str:
    def argument(name: str, value: Any) -> str:
        lines = pformat(value, width=72 - len(name), sort_dicts=False).splitlines()
        return f"    {name}=" + f"\n{' ' * (5 + len(name))}".join(lines) + ",\n"

    return (
        "from blockmotif.client import Client\n\n"
        f"result = Client({url!r}).run(\n"
        f"{''.join(argument(name, value) for name, value in spec.items())})\n"
        "print(result.summary)"
    )


def _take_flags(spec: Json) -> Iterator[list[str]]:
    selections = [spec[name] for name in _SELECTIONS if spec.get(name)]
    if len(datasets := {selection["dataset"] for selection in selections}) == 1:
        yield ["--dataset", datasets.pop()]
        for selection in selections:
            del selection["dataset"]
    if spec["kind"] == "motif_test":
        yield from _as_flags(spec["model"], "levels", "repeat", "between")
    yield from _as_flags(spec, "covariates", "cluster", "measure", "correction")
    if spec["kind"] in ("two_sample", "association"):
        yield from _as_flags(spec, "blocks", "predictor")


def _as_flags(fields: Json, *names: str) -> Iterator[list[str]]:
    for name in names:
        values = [value] if isinstance(value := fields.get(name), str) else value
        if values and not any("," in each for each in values):
            del fields[name]
            yield [f"--{name}", ",".join(values)]


def _text(value: object) -> str:
    """`--set` reads JSON where it can, so only what could not be JSON may go bare."""
    if isinstance(value, str) and value[:1].isalpha() and value not in _JSON_WORDS:
        return value
    return json.dumps(value, ensure_ascii=False)
