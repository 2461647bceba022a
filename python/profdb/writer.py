"""Streaming a program's own events into a new run."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from types import TracebackType

from profdb import _arguments, _native


def _as_stored(key: str, value: object) -> float | str:
    """NumPy's numbers count as Python's."""
    if isinstance(value, bool):
        return _arguments.spell(key, value)
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    raise TypeError(f"the attribute {key!r} takes a number or a string, not {value!r}")


class Writer:
    """Takes calls as they begin and end. `Database.writer` makes one.

        with db.writer(name="nightly") as writer:
            writer.enter("parse", 1000)
            writer.set({"size": 4096})
            writer.leave(2500)

    Times are nanoseconds on any one clock, and never go back within a thread. Memory stays flat,
    and the database is neither locked nor changed before the commit. The end of a `with` block
    commits, unless an exception ends it.

    Attributes:
        run: The new run's id, once it is committed.
    """

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self._is_open = True
        self.run: int | None = None

    def enter(
        self,
        name: str,
        time: int,
        *,
        thread: int = 0,
        file: str | None = None,
        line: int = 0,
        library: str | None = None,
    ) -> None:
        """Begins a call."""
        _native.writer_enter(self._handle, thread, name, file, line, library, time)

    def leave(self, time: int, *, thread: int = 0) -> None:
        """Ends the thread's innermost open call."""
        _native.writer_leave(self._handle, thread, time)

    def set(self, attributes: Mapping[str, float | str], *, thread: int = 0) -> None:
        """Sets attributes of that call. A bool is stored as the text "true" or "false"."""
        for key, value in attributes.items():
            _native.writer_set(self._handle, thread, key, _as_stored(key, value))

    def name_thread(self, name: str, *, thread: int = 0) -> None:
        """Gives a thread a name, by which reports can choose it."""
        _native.writer_name_thread(self._handle, thread, name)

    def commit(self) -> int:
        """Stores the run, all or nothing, and gives its id. Calls that are still open end here."""
        self.run, repairs = _native.writer_commit(self._handle)
        self.close()
        _arguments.warn_of_repairs(repairs)
        return self.run

    def close(self) -> None:
        """Discards whatever was not committed."""
        _native.close(self._handle)
        self._is_open = False

    def __enter__(self) -> Writer:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if kind is None and self._is_open:
                self.commit()
        finally:
            self.close()
