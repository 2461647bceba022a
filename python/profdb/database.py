"""A .pdb file: importing into it, and asking it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from profdb import _arguments, _native
from profdb._arguments import StrPath
from profdb.errors import UsageError
from profdb.options import Options, Runs
from profdb.result import Result
from profdb.writer import Writer

if TYPE_CHECKING:
    from typing_extensions import Unpack

# In the order of `enum profdb_export_format`.
ExportFormat = Literal[
    "json", "callgrind", "folded", "pprof", "chrome", "csv", "dot", "svg", "html"
]


def open(path: StrPath, *, create: bool = False) -> Database:
    """Opens a database. With `create`, it is made if there is none."""
    return Database(path, create=create)


class Database:
    """An open file. It holds no lock between calls, so others may import into it meanwhile.

    A call lets other threads run, and Ctrl-C stops it and leaves the file as it was. Threads may
    share a database, and take turns; to ask in parallel, open it once for each.

    A report gives all its rows unless it is cut, and is of the latest run unless `run` or `last`
    says otherwise. docs/reports.md has the selectors, and the meaning of every report and option.
    """

    def __init__(self, path: StrPath, *, create: bool = False) -> None:
        self.path = Path(path).absolute()
        mode = _arguments.CREATE if create else _arguments.READ
        self._handle = _native.open(os.fsencode(self.path), mode)
        self._is_open = True
        self._turn = threading.RLock()

    def close(self) -> None:
        """Results and writers stay usable."""
        with self._turn:
            _native.close(self._handle)
            self._is_open = False

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<profdb.Database {str(self.path)!r}{'' if self._is_open else ', closed'}>"

    # ---- Reports ----

    def top(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """Each function's calls, self cost and total cost, in and beneath the selected calls."""
        return self._ask("top", {"selector": selector}, options)

    def tree(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """The selected calls and all beneath them, merged into one tree."""
        return self._ask("tree", {"selector": selector}, options)

    def callers(self, selector: str, **options: Unpack[Options]) -> Result:
        """On whose behalf the selected calls ran: the reverse tree, or with `flat` a list."""
        return self._ask("callers", {"selector": selector}, options)

    def breakdown(
        self, selector: str | None, *keys: str | Iterable[str], **options: Unpack[Options]
    ) -> Result:
        """The selected calls, grouped by the values of keys; with no key, their keys."""
        return self._ask("breakdown", {"selector": selector}, _arguments.keys(keys), options)

    def calls(
        self,
        selector: str | None = None,
        *,
        attributes: bool | str | Iterable[str] = False,
        **options: Unpack[Options],
    ) -> Result:
        """Single calls, slowest first. The named `attributes`, or all, get typed columns."""
        return self._ask("calls", {"selector": selector}, options, attributes=attributes)

    def backtrace(
        self,
        call: int | str,
        *,
        attributes: bool | str | Iterable[str] = False,
        **options: Unpack[Options],
    ) -> Result:
        """The stack of the call with this id, or of a selector's slowest call."""
        return self._ask("backtrace", {"selector": call}, options, attributes=attributes)

    def graph(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """Each function between its callers and its callees."""
        return self._ask("graph", {"selector": selector}, options)

    def timeline(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """Each thread's calls in order of time, as far as they are long enough to see."""
        return self._ask("timeline", {"selector": selector}, options)

    def explain(self, selector: str, **options: Unpack[Options]) -> Result:
        """The conditions under which the selected calls cost more."""
        return self._ask("explain", {"selector": selector}, options)

    def growth(self, selector: str, key: str, **options: Unpack[Options]) -> Result:
        """How each function's cost grows with a numeric key of the selected calls."""
        return self._ask("growth", {"selector": selector, "key": key}, options)

    def repeats(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """What a cache would save: the calls whose attributes an earlier call had."""
        return self._ask("repeats", {"selector": selector}, options)

    def diff(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """The runs `old` against `new`, or the calls `old_selector` against `new_selector`."""
        return self._ask("diff", {"selector": selector}, options)

    def history(self, selector: str | None = None, **options: Unpack[Options]) -> Result:
        """The selected calls' count and cost in each run, oldest first."""
        return self._ask("history", {"selector": selector}, options)

    def runs(self, **options: Unpack[Options]) -> Result:
        """The runs that the file holds."""
        return self._ask("runs", options)

    def threads(self, **options: Unpack[Options]) -> Result:
        """The threads of some runs."""
        return self._ask("threads", options)

    def sql(self, statement: str) -> Result:
        """One statement that reads. It may use `profdb_top` and the other table functions."""
        with self._turn:
            return Result(_native.sql(self._handle, statement))

    def export(
        self,
        path: StrPath,
        selector: str | None = None,
        *,
        format: ExportFormat,
        base: Runs | None = None,
        **options: Unpack[Options],
    ) -> list[str]:
        """Writes a selection for another tool, or as the HTML report, and gives any notes.

        The file appears whole or not at all. `base` is the old side of an HTML report.
        """
        formats = get_args(ExportFormat)
        if format not in formats:
            raise UsageError(f"there is no export format {format!r}; use {', '.join(formats)}")
        query = _arguments.query({"selector": selector}, options)
        old = None if base is None else _arguments.spell("old", base)
        with self._turn:
            notes = _native.export(
                self._handle, query, formats.index(format), os.fsencode(path), old
            )
        return [note for _, note in notes]

    def check(self) -> None:
        """Reads the whole file, and raises DatabaseError at the first thing wrong in it."""
        with self._turn:
            _native.check(self._handle)

    def _ask(
        self,
        report: str,
        *options: Mapping[str, object],
        attributes: bool | str | Iterable[str] = False,
    ) -> Result:
        query, columns = _arguments.query(*options), _arguments.attributes(attributes)
        with self._turn:
            return Result(_native.report(self._handle, report, query, columns))

    # ---- Changes ----

    def import_files(
        self,
        *paths: StrPath | Iterable[StrPath],
        name: str | None = None,
        labels: Mapping[str, object] | None = None,
        format: str | None = None,
        executable: StrPath | None = None,
        time_unit: Literal["ns", "us", "ms", "s"] | None = None,
        strict: bool = False,
        exit_status: int = 0,
        only: str | Iterable[str] = (),
        skip: str | Iterable[str] = (),
        min: int = 0,
    ) -> int:
        """Imports files as one new run, all or nothing, and gives its id.

        The keywords are those of `profdb import`, with `min` in nanoseconds. What is mended or left
        out gives a RepairWarning, or with `strict` an InputError.
        """
        files = tuple(file for each in paths for file in _arguments.words(each))
        options = _arguments.import_options(
            name,
            labels,
            format=format,
            executable=executable,
            time_unit=time_unit,
            strict=strict,
            exit_status=exit_status,
            only=only,
            skip=skip,
            min=min,
        )
        with self._changing() as handle:
            run, repairs = _native.import_files(handle, files, options)
        _arguments.warn_of_repairs(repairs)
        return run

    def writer(
        self,
        *,
        name: str | None = None,
        labels: Mapping[str, object] | None = None,
        strict: bool = False,
    ) -> Writer:
        """Starts a run whose calls the program gives one by one."""
        options = _arguments.import_options(name, labels, strict=strict)
        return Writer(_native.writer_open(self._open_to_write(), options))

    def delete(self, *runs: int) -> None:
        """Deletes the runs of these ids, all or nothing."""
        with self._changing() as handle:
            _native.delete(handle, runs)

    def upgrade(self) -> bool:
        """Brings a file of an older format to the current one, and says whether it was older."""
        with self._changing() as handle:
            return _native.upgrade(handle)

    def _open_to_write(self) -> _native.Handle:
        """Each change has a handle of its own, so a file that is read-only can still be opened."""
        if not self._is_open:
            raise UsageError("the database is closed")
        return _native.open(os.fsencode(self.path), _arguments.WRITE)

    @contextmanager
    def _changing(self) -> Iterator[_native.Handle]:
        handle = self._open_to_write()
        try:
            yield handle
        finally:
            _native.close(handle)
