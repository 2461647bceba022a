"""Turns Python's arguments into those of the native module."""

import os
import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral

from profdb import _native
from profdb.errors import RepairWarning, UsageError

StrPath = str | os.PathLike[str]
Words = tuple[bytes, ...]
Attributes = tuple[Words, bool]
ImportOptions = tuple[
    str | None, Words, str | None, bytes, str | None, bool, int, Words, Words, int
]

# `enum profdb_mode`.
READ, WRITE, CREATE = range(3)

_TAKES_LIST = _native.options()
_NAMES_RUNS = {"run", "old", "new"}


def words(texts: StrPath | Iterable[StrPath]) -> Words:
    """One text or path, or several."""
    several = [texts] if isinstance(texts, str | os.PathLike) else texts
    return tuple(os.fsencode(text) for text in several)


def spell(name: str, value: object) -> str:
    """An option's value as the command line would have it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | Integral):
        return str(value)
    if name in _NAMES_RUNS and isinstance(value, Iterable) and not isinstance(value, bytes):
        return ",".join(spell(name, run) for run in value)
    raise UsageError(
        f"`{name}` takes a string, such as '1.5s' or '1%', or an integer, not {value!r}"
    )


def query(*options: Mapping[str, object]) -> Words:
    """Names and values in turn. The library decides which are valid."""
    pairs: list[str] = []
    for keyword, value in (item for mapping in options for item in mapping.items()):
        name = keyword.removesuffix("_")
        if value is None and name in _TAKES_LIST:
            continue
        if _TAKES_LIST.get(name) and isinstance(value, Iterable) and not isinstance(value, str):
            pairs += (word for each in value for word in (name, spell(name, each)))
        else:
            pairs += name, spell(name, value) if name in _TAKES_LIST else ""
    return tuple(word.encode() for word in pairs)


def keys(given: tuple[str | Iterable[str], ...]) -> dict[str, object]:
    """The options for the keys of a breakdown, which may come in lists."""
    flat = [key for each in given for key in ([each] if isinstance(each, str) else each)]
    return {"key": flat[0], "more_keys": flat[1:]} if flat else {}


def attributes(wanted: bool | str | Iterable[str]) -> Attributes:
    """The keys that get columns, and whether all others do too."""
    return ((), wanted) if isinstance(wanted, bool) else (words(wanted), False)


def import_options(
    name: str | None,
    labels: Mapping[str, object] | None,
    *,
    format: str | None = None,
    executable: StrPath | None = None,
    time_unit: str | None = None,
    strict: bool = False,
    exit_status: int = 0,
    only: str | Iterable[str] = (),
    skip: str | Iterable[str] = (),
    min: int = 0,
) -> ImportOptions:
    """`struct profdb_import_options`."""
    for key in labels or {}:
        if "=" in key:
            raise UsageError(f"the label {key!r} has an = in its key")
    pairs = words(f"{key}={value}" for key, value in (labels or {}).items())
    program = os.fsencode(executable or "")
    return (
        name,
        pairs,
        format,
        program,
        time_unit,
        strict,
        exit_status,
        words(only),
        words(skip),
        min,
    )


def warn_of_repairs(repairs: list[tuple[int, str]]) -> None:
    """The warnings point at the caller's caller, which is the user's code."""
    for count, what in repairs:
        warnings.warn(f"{count} x {what}", RepairWarning, stacklevel=3)
