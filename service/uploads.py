"""The fields of an upload, taken from the request to the store."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from pydantic import ValidationError

from blockmotif.schema.datasets import DatasetOptions, Upload, UploadedFile
from blockmotif.schema.errors import InputError
from blockmotif.schema.validation import explain_errors
from blockmotif.service.access import MAX_JSON_BYTES
from blockmotif.service.multipart import Part
from blockmotif.service.problems import Refusal
from blockmotif.store.handle import Store
from blockmotif.store.settings import Settings
from blockmotif.store.submission import Draft, draft_dataset, room_for_upload
from blockmotif.store.usage import over_quota

_STORING_THREADS = 4


class _File:
    def __init__(self, form: "UploadForm", name: str, number: int) -> None:
        self._form, self._name = form, name
        self._path = form.draft.folder / str(number)
        self._file = self._path.open("wb")
        self._hash, self._size = hashlib.sha256(), 0
        self._key: Future[str]

    def write(self, data: memoryview) -> None:
        self._form.take_room(len(data))
        self._hash.update(data)
        self._size += self._file.write(data)

    def end(self) -> None:
        self._file.close()
        self._key = self._form.storing.submit(self._form.draft.add, self._path)

    def close(self) -> None:
        self._file.close()

    def stored(self) -> UploadedFile:
        key, digest = self._key.result(), self._hash.hexdigest()
        return UploadedFile(name=self._name, key=key, size=self._size, sha256=digest)


class _Options:
    def __init__(self) -> None:
        self._text = bytearray()
        self.parsed = DatasetOptions()

    def write(self, data: memoryview) -> None:
        self._text += data
        if len(self._text) > MAX_JSON_BYTES:
            raise Refusal(413, f"`options` is over the limit of {MAX_JSON_BYTES:,} bytes.")

    def end(self) -> None:
        try:
            self.parsed = DatasetOptions.model_validate_json(self._text or "{}")
        except ValidationError as invalid:
            found = [error | {"loc": ("options", *error["loc"])} for error in invalid.errors()]
            given = None if found[0]["type"] == "json_invalid" else json.loads(self._text)
            raise InputError(explain_errors(found, {"options": given})) from None


class _Blank:
    """A form sends a file field that was left empty as a part without a file name."""

    def __init__(self, field: str) -> None:
        self._field = field

    def write(self, data: memoryview) -> None:
        raise InputError(
            f"`{self._field}` must be a file with a name, as in `curl -F {self._field}=@FILE`."
        )

    def end(self) -> None:
        pass


class UploadForm:
    """Each file is made durable by another thread while the next one arrives."""

    def __init__(
        self, draft: Draft, storing: ThreadPoolExecutor, settings: Settings, room_bytes: int
    ) -> None:
        self.draft, self.storing, self._settings = draft, storing, settings
        self._max_graphs, self._room_bytes = settings.max_graphs, room_bytes
        self._files: dict[str, list[_File]] = {"graphs": [], "nodes": [], "subjects": []}
        self._options: _Options | None = None

    def open_part(self, field: str, filename: str | None) -> Part:
        if field == "options":
            if self._options:
                raise InputError("`options` is given twice; give one JSON object.")
            self._options = _Options()
            return self._options
        if field not in self._files:
            raise InputError(
                f"There is no field {field[:100]!r}. The fields are `graphs`, `nodes`, `subjects` "
                "and `options`, which holds the options as one JSON object."
            )
        return self._open_file(field, filename) if filename else _Blank(field)

    def take_room(self, size: int) -> None:
        self._room_bytes -= size
        if self._room_bytes < 0:
            raise over_quota(self._settings)

    def finish(self) -> Upload:
        options = self._options.parsed if self._options else DatasetOptions()
        graphs, nodes, subjects = ([f.stored() for f in files] for files in self._files.values())
        if not graphs and not options.extends:
            raise InputError("`graphs` is required: add a file, as in `curl -F graphs=@FILE`.")
        return Upload(
            graphs=graphs,
            nodes=nodes[0] if nodes else None,
            subjects=subjects[0] if subjects else None,
            options=options,
        )

    def close(self) -> None:
        for files in self._files.values():
            if files:
                files[-1].close()

    def _open_file(self, field: str, filename: str) -> _File:
        files = self._files[field]
        if field != "graphs" and files:
            raise InputError(f"`{field}` is given twice; give one table.")
        if len(files) >= self._max_graphs:
            detail = f"A dataset may hold {self._max_graphs:,} graphs. Make several datasets."
            raise Refusal(413, detail)
        if min(filename) < " ":
            raise InputError(f"The name {filename[:100]!r} has a control character; rename it.")
        files.append(_File(self, filename, sum(map(len, self._files.values()))))
        return files[-1]


@contextmanager
def upload_form(store: Store, owner: str, idempotency_key: str | None) -> Iterator[UploadForm]:
    with ExitStack() as stack:
        draft = stack.enter_context(draft_dataset(store))
        storing = ThreadPoolExecutor(_STORING_THREADS, thread_name_prefix="storing")
        stack.callback(storing.shutdown, cancel_futures=True)
        form = UploadForm(
            draft, storing, store.settings, room_for_upload(store, owner, idempotency_key)
        )
        stack.callback(form.close)
        yield form
