"""The same request as a command and as Python."""

import json
import shlex
from collections.abc import Iterator
from pprint import pformat
from typing import Any

from blockmotif.service.pages.study import Json


def as_command(spec: Json, url: str) -> str:
    settings = [f"--set {shlex.quote(f'{name}={text}')}" for name, text in _settings(spec)]
    return " \\\n  ".join([f"blockmotif run --url {shlex.quote(url)}", *settings])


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


def _settings(spec: Json) -> Iterator[tuple[str, str]]:
    for name, value in spec.items():
        is_word = isinstance(value, str) and name == "kind"
        yield name, value if is_word else json.dumps(value, ensure_ascii=False)
