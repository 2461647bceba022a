"""Exceptions, one for each of the library's error codes. Each has the library's message."""


class Error(Exception):
    """The base of the others."""


class UsageError(Error, ValueError):
    """A malformed argument, option or selector."""


class NotFoundError(Error, LookupError):
    """No such file, run, function, attribute, metric, thread or call."""


class UnavailableError(Error):
    """The run, or this build, lacks what the question needs."""


class InputError(Error):
    """A file to import is damaged, ambiguous or of no known format."""


class LimitError(Error):
    """Something is past one of the documented limits."""


class DatabaseError(Error):
    """The file is not a profdb database, is from a newer version, or is damaged."""


class FileError(Error, OSError):
    """Reading or writing failed."""


class RepairWarning(UserWarning):
    """Something in an import's input was mended or left out."""


def _class_of(code: int) -> type[Exception]:
    """The native module calls this with a member of `enum profdb_code`."""
    classes: dict[int, type[Exception]] = {
        1: UsageError,
        2: NotFoundError,
        3: UnavailableError,
        4: InputError,
        5: LimitError,
        6: DatabaseError,
        7: FileError,
        8: MemoryError,
    }
    return classes.get(code, Error)
