"""What the benchmark measures on: a recorded history, and the files that are made from it."""

from __future__ import annotations

import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Iterator

from measure import Command, Cost, measure, output_of, warm

SOURCES = Path(__file__).resolve().parent
ROUNDS_PER_MILLION = 37
RUNS = 5


def select_number(database: Path, sql: str) -> int:
    """The one value that a query gives."""
    with closing(sqlite3.connect(database)) as db:
        return int(db.execute(sql).fetchone()[0])


def count_calls(database: Path) -> int:
    """The calls of all runs."""
    return select_number(database, "SELECT sum(last_call - first_call + 1) FROM run")


@contextmanager
def making(path: Path) -> Iterator[Path]:
    """Gives a name to write under, so that a later run never finds half a file at `path`."""
    part = path.with_name(f"part-{path.name}")
    part.unlink(missing_ok=True)
    yield part
    part.rename(path)


@dataclass
class Bench:
    """The options, and the inputs. Each input is made when first needed."""

    build: Path
    folder: Path
    millions: int
    piped_millions: int
    reuse: bool  # the databases that an earlier run imported are not imported again
    histories: list[str]  # those to ask DuckDB about
    imported: set[Path] = field(default_factory=set)

    @property
    def profdb(self) -> Path:
        """The command."""
        return self.build / "profdb"

    @property
    def scratch(self) -> Path:
        """A database that any part may replace."""
        return self.folder / "scratch.pdb"

    def compile(self, source: str, name: str, *flags: str) -> Path:
        """Builds one of the programs beside this file."""
        program = self.folder / name
        output_of(["cc", "-D_GNU_SOURCE", SOURCES / source, "-o", program, *flags])
        return program

    @cached_property
    def workload(self) -> Path:
        """SQLite is linked in, so that uftrace can patch its functions."""
        library = output_of(["cc", "-print-file-name=libsqlite3.a"]).strip()
        return self.compile("workload.c", "workload", "-O0", "-g", library, "-lm")

    def record(self, name: str, rounds: int) -> Path:
        """The workload as uftrace records it. It is kept between runs."""
        path = self.folder / name
        if not (path / "info").exists():  # uftrace writes this file last
            output_of(["uftrace", "record", "-d", path, "--no-event", "--no-libcall", "-P.",
                       "-Arun_statement@arg2/s", "-Arun_round@arg2/i32", "-Asqlite3Malloc@arg1/i32",
                       self.workload, str(rounds)])
        return path

    @property
    def data(self) -> Path:
        """The history."""
        return self.record("uftrace.data", self.millions * ROUNDS_PER_MILLION)

    @property
    def trace(self) -> Path:
        """The history as JSON. It is kept between runs."""
        path = self.folder / "trace.json"
        if not path.exists():
            with making(path) as part, part.open("wb") as stream:
                subprocess.run(["uftrace", "dump", "-d", self.data, "--chrome"], stdout=stream,
                               check=True)
        return path

    def reshape(self, shape: str, *more: str) -> Command:
        """The command that writes the history in another shape."""
        program = self.compile("reshape.c", "reshape", "-O2", "-lsqlite3")
        return [program, shape, self.native, *more]

    def database_of(self, name: str, source: Path | str, runs: int = 1) -> Path:
        """A database with some runs of a file, or of the shape that a text names."""
        path = self.folder / f"{name}.pdb"
        if path not in self.imported and not (self.reuse and path.exists()):
            producer = self.reshape(source) if isinstance(source, str) else None
            with making(path) as part:
                measure([self.profdb, "import", part, "-" if producer else source], runs,
                        producer=producer)
            self.imported.add(path)
        return path

    @property
    def database(self) -> Path:
        """The JSON, imported. A call's arguments are one text."""
        return self.database_of("history", self.trace)

    @property
    def native(self) -> Path:
        """uftrace's own data, imported. Each argument is an attribute with a type."""
        return self.database_of("native", self.data)

    @property
    def format_1(self) -> Path:
        """The history in the tables of the tests' format 1 file. It is kept between runs."""
        path = self.folder / "format1.pdb"
        if not path.exists():
            with making(path) as part:
                part.write_bytes((SOURCES.parent / "tests/data/format/version1.pdb").read_bytes())
                replace_rows(part, self.native)
        return path

    @cached_property
    def uftrace(self) -> Cost:
        """What uftrace takes to answer one question."""
        warm(self.data)
        return measure(["uftrace", "report", "-d", self.data, "--no-pager"], RUNS)

    @cached_property
    def plain_import(self) -> Cost:
        """What the history takes to import."""
        return self.import_file(self.trace, RUNS)

    def import_file(self, path: Path, runs: int) -> Cost:
        """Imports into a new scratch database."""
        warm(path)
        return measure([self.profdb, "import", self.scratch, path], runs, fresh=self.scratch)

    def ask(self, database: Path, question: list[str], runs: int = RUNS) -> Cost:
        """One report, as a table with its default cut."""
        return measure([self.profdb, question[0], database, *question[1:]], runs)


def replace_rows(database: Path, source: Path) -> None:
    """Empties each table, and fills it from the source's table of that name, if there is one."""
    tables = "SELECT name FROM {}.sqlite_schema WHERE type = 'table'"
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("ATTACH ? AS source", [str(source)])
        in_source = db.execute(tables.format("source")).fetchall()
        for (name,) in db.execute(tables.format("main")).fetchall():
            db.execute(f"DELETE FROM main.{name}")
            if (name,) in in_source:
                db.execute(f"INSERT INTO main.{name} SELECT * FROM source.{name}")
