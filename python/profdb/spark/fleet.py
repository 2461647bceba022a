"""A fleet of files. The library plans each question and adds it up; Spark moves the bytes."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow
from pyspark.sql import DataFrame, SparkSession

from profdb import _arguments, _native
from profdb._arguments import StrPath
from profdb.errors import NotFoundError, UsageError
from profdb.options import Options
from profdb.result import Result
from profdb.spark import source

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_SLOTS = 256  # a task holds a buffer for each
_MOST_FILES_A_TASK = 500  # so that a task that fails loses little


def _matches(given: Path) -> list[str]:
    """A path with no file is kept, to be reported as missing."""
    if given.is_dir():
        return [str(file) for file in given.glob("*.pdb")]
    if glob.escape(str(given)) != str(given) and not given.exists():
        return glob.glob(str(given), recursive=True)  # noqa: PTH207, as it may be absolute
    return [str(given)]


def _find(places: list[Path]) -> list[str]:
    """Absolute paths, each file once."""
    found: dict[Path, str] = {}
    for place in places:
        if not (matches := _matches(place)):
            raise NotFoundError(f"no database matches {place}")
        for match in sorted(matches):
            found.setdefault(Path(match).resolve(), str(Path(match).absolute()))
    return list(found.values())


@contextmanager
def _created(path: Path) -> Iterator[_native.Handle]:
    """Opens a database. One that is new goes again if the block fails."""
    is_new = not path.exists()
    database = _native.open(os.fsencode(path), _arguments.CREATE)
    try:
        yield database
        is_new = False
    finally:
        _native.close(database)
        if is_new:
            path.unlink(missing_ok=True)


def _pieces(worker: _native.Handle) -> Iterator[tuple[int, bytes]]:
    while piece := _native.worker_next(worker):
        yield piece


def _read(request: bytes, files: Iterable[tuple[int, str]]) -> Iterator[tuple[int, bytes]]:
    worker = _native.worker_new(request)
    for number, path in files:
        _native.worker_read(worker, number, os.fsencode(path))
    return _pieces(worker)


def _add_up(request: bytes, pieces: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    worker = _native.worker_new(request)
    for _, piece in pieces:
        _native.worker_add(worker, piece)
    return _pieces(worker)


@dataclass
class _Answer:
    fleet: _native.Handle
    request: bytes
    result: Result
    calls: list[source.Range]


class Fleet:
    """Files that answer as one file holding all their runs would.

        fleet = Fleet(spark, "/data/profiles/*.pdb")
        fleet.top("function=parse and size>1000").show()

    `files` is a path, a folder or a pattern, or several of those. The driver and the executors must
    see the files at the same paths. Reports take the selectors and options of `profdb.Database`,
    but `run` and `last` choose within each file, and without them every run is taken.

    A file that is missing, damaged or of another metric raises an error that names it. With `skip`
    it is left out instead.

    Attributes:
        files: The paths, in the order that a history has.
        skipped: The files that the latest question left out, each with the reason.
        notes: What a reader of the latest answer must know.
        metric, unit, total: Those of the latest answer.
    """

    def __init__(
        self, spark: SparkSession, files: StrPath | Iterable[StrPath], *, skip: bool = False
    ) -> None:
        self._places = [Path(os.fsdecode(word)).expanduser() for word in _arguments.words(files)]
        self.files = _find(self._places)
        self.skipped: dict[str, str] = {}
        self.notes: tuple[str, ...] = ()
        self.metric: str | None = None
        self.unit: str | None = None
        self.total: int | None = None
        self._spark = spark
        self._skip = skip

    def __repr__(self) -> str:
        return f"<profdb.spark.Fleet of {len(self.files):,} files>"

    def top(self, selector: str | None = None, **options: Unpack[Options]) -> DataFrame:
        """Each function's calls, self cost and total cost, in and beneath the selected calls."""
        return self._frame("top", {"selector": selector}, options)

    def tree(self, selector: str | None = None, **options: Unpack[Options]) -> DataFrame:
        """The selected calls and all beneath them, merged into one tree."""
        return self._frame("tree", {"selector": selector}, options)

    def callers(self, selector: str, **options: Unpack[Options]) -> DataFrame:
        """On whose behalf the selected calls ran: the reverse tree, or with `flat` a list."""
        return self._frame("callers", {"selector": selector}, options)

    def breakdown(
        self, selector: str | None, *keys: str | Iterable[str], **options: Unpack[Options]
    ) -> DataFrame:
        """The selected calls, grouped by the values of keys; with no key, their keys."""
        return self._frame("breakdown", {"selector": selector}, _arguments.keys(keys), options)

    def history(self, selector: str | None = None, **options: Unpack[Options]) -> DataFrame:
        """The selected calls' count and cost in each run, with its `database` and its id there."""
        return self._frame("history", {"selector": selector}, options)

    def calls(
        self,
        selector: str | None = None,
        *,
        attributes: bool | str | Iterable[str] = False,
        **options: Unpack[Options],
    ) -> DataFrame:
        """Every selected call, in no order. Executors read them each time the frame is used.

        Ids are those within each `database`. The named `attributes`, or all, get typed columns.
        """
        answer = self._ask("calls", {"selector": selector}, options, attributes=attributes)
        return source.read(self._spark, answer.request, answer.result, answer.calls)

    def gather(
        self,
        selector: str | None,
        path: StrPath,
        *,
        name: str | None = None,
        labels: Mapping[str, object] | None = None,
        **options: Unpack[Options],
    ) -> int:
        """Adds the merged tree to a local database, made if need be, as a run. Gives its id."""
        described = _arguments.import_options(name or selector or "fleet", labels)
        target = Path(path).resolve()
        if any(Path(file).resolve() == target for file in self.files):
            raise UsageError(f"{path} is one of the fleet's own files; gather into another")
        fleet = self._ask("tree", {"selector": selector}, options).fleet
        with _created(target) as database:
            run = _native.fleet_gather(fleet, database, described)
        found = (file for place in self._places for file in _matches(place))
        if any(Path(file).resolve() == target for file in found):
            warnings.warn(
                f"{path} now lies among the fleet's files, so a new fleet of them would count its "
                "cost twice; move it to another folder",
                stacklevel=2,
            )
        return run

    def _frame(self, report: str, *options: Mapping[str, object]) -> DataFrame:
        return self._spark.createDataFrame(pyarrow.table(self._ask(report, *options).result))

    def _ask(
        self,
        report: str,
        *options: Mapping[str, object],
        attributes: bool | str | Iterable[str] = False,
    ) -> _Answer:
        context = self._spark.sparkContext
        slots = min(context.defaultParallelism, _MOST_SLOTS)
        tasks = max(2 * context.defaultParallelism, len(self.files) // _MOST_FILES_A_TASK)
        query, columns = _arguments.query(*options), _arguments.attributes(attributes)
        paths = _arguments.words(self.files)
        fleet = _native.fleet_new(paths, report, query, columns, slots, self._skip)
        files = context.parallelize(enumerate(self.files), min(tasks, len(self.files)))
        request, done = _native.fleet_request(fleet)
        while not done:
            by_slot = files.mapPartitions(partial(_read, request)).partitionBy(slots, int)
            for _, piece in by_slot.mapPartitions(partial(_add_up, request)).collect():
                _native.fleet_add(fleet, piece)
            request, done = _native.fleet_request(fleet)
        answer = _Answer(fleet, request, Result(_native.fleet_result(fleet)), [])
        self._describe(answer)
        return answer

    def _describe(self, answer: _Answer) -> None:
        self.skipped = {}
        for number, path in enumerate(self.files):
            reason, first, last = _native.fleet_file(answer.fleet, number)
            if reason:
                self.skipped[path] = reason
            if first <= last:
                answer.calls.append(source.Range(number, path, first, last))
        result = answer.result
        self.notes, self.metric, self.unit = result.notes, result.metric, result.unit
        self.total = result.total
