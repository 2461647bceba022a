"""An embedded profile database.

    import profdb

    with profdb.open("app.pdb") as db:
        print(db.tree("function=parse and size>1000", min="1%"))

docs/python.md is the manual, and docs/spark.md that of `profdb.spark`.
"""

from profdb import _native
from profdb.database import Database, open
from profdb.errors import (
    DatabaseError,
    Error,
    FileError,
    InputError,
    LimitError,
    NotFoundError,
    RepairWarning,
    UnavailableError,
    UsageError,
)
from profdb.options import Options
from profdb.result import FlameGraph, Result
from profdb.writer import Writer

__version__ = _native.version()

__all__ = [
    "Database",
    "DatabaseError",
    "Error",
    "FileError",
    "FlameGraph",
    "InputError",
    "LimitError",
    "NotFoundError",
    "Options",
    "RepairWarning",
    "Result",
    "UnavailableError",
    "UsageError",
    "Writer",
    "open",
]
