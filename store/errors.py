"""What the store refuses, and what it cannot reach. Every message is fit to show to a user."""

import errno
import re


class NotFoundError(LookupError):
    """There is no such thing, or it is another owner's."""


class ConflictError(Exception):
    """The request does not fit the present state of a job or dataset."""


class QueueFullError(Exception):
    """The owner has as much unfinished work as is allowed."""


class QuotaError(Exception):
    """The owner has as much stored as is allowed."""


class KeyReusedError(Exception):
    """An idempotency key came again with a different request."""


class UnavailableError(Exception):
    """The database cannot be used just now."""


class DiskFullError(UnavailableError):
    """The database can be read, but not written."""


class StorageError(OSError):
    """The stored files cannot be reached just now."""


_NO_ROOM = {errno.ENOSPC, errno.EDQUOT}
_UNREACHABLE = {errno.EIO, errno.EROFS, errno.ESTALE, errno.ENOTCONN, errno.ETIMEDOUT, errno.EACCES}


def is_disk_full(error: BaseException) -> bool:
    return _code(error) in _NO_ROOM


def is_storage_outage(error: BaseException | None) -> bool:
    """Is it one, or was it raised because of one? A reader may take one for a damaged file."""
    while error:
        if isinstance(error, StorageError) or _code(error) in _NO_ROOM | _UNREACHABLE:
            return True
        error = error.__context__
    return False


def _code(error: BaseException) -> int | None:
    if isinstance(error, OSError) and error.errno:
        return error.errno
    # Libraries in Rust give the code only in their text. A ValueError may quote the user's.
    found = not isinstance(error, ValueError) and re.search(r"\(os error (\d+)\)", str(error))
    return int(found[1]) if found else None
