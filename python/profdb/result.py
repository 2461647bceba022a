"""The answer of a report."""

from __future__ import annotations

import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from profdb import _native

if TYPE_CHECKING:
    import pandas

# `enum profdb_layout`.
_TABLE, _CSV, _JSON, _MARKDOWN, _HTML, _SVG = range(6)

_SHOWN_ROWS = 30
_SHOWN_FRAMES = 3000
_NAME_WIDTH = 120


@dataclass(frozen=True)
class FlameGraph:
    """A picture, which a notebook shows."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        """A notebook prefers this, and only here do the frames have tooltips."""
        return self.svg.replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)


class Result:
    """Rows, which can be read any number of times, by any thread, and after the database is closed.

    They stay in the library, in a temporary file if there are many. pyarrow, Polars and DuckDB read
    them from there: `pyarrow.table(result)`, `polars.DataFrame(result)`.

    Attributes:
        report: Its name, such as "tree".
        columns: Their names, in order.
        metric, unit: What costs measure; None if the rows are not costs.
        total: The cost of the whole scope, if there is one.
        notes: What a reader must know, such as that a figure is an estimate.
        old_total: In a diff, that of the old side.
        regressions: In a diff with `fail_above`, how many totals have grown by more.
    """

    def __init__(self, handle: _native.Handle) -> None:
        summary = _native.summary(handle)
        self._handle = handle
        self._rows = summary["rows"]
        self.report = summary["report"]
        self.columns = tuple(summary["columns"])
        self.metric = summary["metric"]
        self.unit = summary["unit"]
        self.total = summary["total"]
        self.notes = tuple(summary["notes"])
        self.old_total = summary["old_total"] if self.report == "diff" else None
        self.regressions = summary["regressions"]

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict. What is not known is None, and JSON is parsed."""
        reading = _native.copy(self._handle)
        while rows := _native.next_rows(reading, self.columns, json.loads):
            yield from rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface, which lets a producer keep its own schema."""
        return _native.arrow_stream(self._handle, threading.main_thread().ident or 0)

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame. Its integers are of pandas's type Int64, which has nulls."""
        try:
            import pandas
            import pyarrow
        except ImportError as error:
            raise ImportError("to_pandas needs pandas and pyarrow; install both") from error
        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        # Ctrl-C fails the reading. Its KeyboardInterrupt is raised when Python code next runs,
        # which `closing` makes happen here and not in the caller's handler.
        with closing(pyarrow.RecordBatchReader.from_stream(self)) as reader:
            table = reader.read_all()
        return cast("pandas.DataFrame", table.to_pandas(types_mapper=nullable.get))

    def to_text(self, rows: int | None = None, width: int | None = None) -> str:
        """The command line's table: all of it, or the first rows, or a tree's largest."""
        return self._render(_TABLE, width or 0, rows)

    def to_markdown(self, rows: int | None = None) -> str:
        """The same for a pull request's comment."""
        return self._render(_MARKDOWN, _NAME_WIDTH, rows)

    def flame_graph(self, frames: int | None = _SHOWN_FRAMES) -> FlameGraph:
        """A picture of the largest rows of `tree` or `callers`."""
        return FlameGraph(self._render(_SVG, 0, frames))

    def __repr__(self) -> str:
        return self.to_text(_SHOWN_ROWS, shutil.get_terminal_size().columns).rstrip("\n")

    def _repr_html_(self) -> str:
        return self._render(_HTML, _NAME_WIDTH, _SHOWN_ROWS)

    def _render(self, layout: int, width: int, rows: int | None) -> str:
        return _native.render(_native.copy(self._handle), layout, max(width, 0), rows or 0)
