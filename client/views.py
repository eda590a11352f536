"""A job's result, tables, figures and report, fetched when they are asked for."""

import json
from dataclasses import dataclass
from functools import cache
from typing import IO
from urllib.parse import quote

from pydantic import TypeAdapter

from blockmotif.client.connection import Connection
from blockmotif.schema.jobs import JobResult
from blockmotif.schema.outline import MEDIA_TYPE, Outline
from blockmotif.schema.views import Labels


@dataclass(frozen=True)
class RemoteViews:
    connection: Connection
    job_path: str

    def result(self) -> JobResult:
        """Long lists come as Parquet, and are decoded when they are first read."""
        response = self.connection.request("GET", f"{self.job_path}/result?outline=true")
        if response.headers.get("Content-Type") != MEDIA_TYPE:
            return _results().validate_json(response.content)
        outline = Outline.model_validate_json(response.content)
        files = {place: self._get(f"result/{place}.parquet") for place in outline.rows}
        return outline.filled(_results().validate_python(outline.outline), files.__getitem__)

    def table(self, name: str, file_format: str, file: IO[bytes]) -> None:
        path = f"{self.job_path}/tables/{quote(name, safe='')}.{file_format}"
        self.connection.request("GET", path, into=file)

    def figure(self, name: str, file_format: str, labels: Labels) -> bytes:
        return self._get(f"figures/{quote(name, safe='')}.{file_format}", labels)

    def report(self, labels: Labels) -> str:
        return self._get("report", labels).decode()

    def _get(self, view: str, labels: Labels = None) -> bytes:
        query = {"labels": json.dumps(dict(labels))} if labels else None
        return self.connection.request("GET", f"{self.job_path}/{view}", params=query).content


@cache
def _results() -> TypeAdapter[JobResult]:
    return TypeAdapter(JobResult)
