"""Measures profdb beside uftrace, SQLite and callgrind_annotate, for docs/performance.md.

    python3 bench/run.py BUILD_FOLDER [--millions N] [PART...]

Everything is made in BUILD_FOLDER/bench, which needs about 8 GB for the default 10 M calls.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import cached_property
from pathlib import Path

import shapes
from measure import Command, Cost, cost_row, duration, heading, measure, output_of, row, warm

SOURCES = Path(__file__).resolve().parent
ROUNDS_PER_MILLION = 37
RUNS = 5
QUESTIONS = [
    ["top"],
    ["tree", "sqlite3Select"],
    ["callers", "sqlite3Malloc"],
    ["backtrace", "500000"],
    ["breakdown", "sqlite3Malloc", "arguments"],
    ["calls", "sqlite3Select"],
    ["tree", "function=run_statement and arguments~*join*"],
]
PATH_QUESTIONS = QUESTIONS[:3]


class Bench:
    """The recorded history, and the parts that measure it. Each thing is made when first needed."""

    def __init__(self, build: Path, millions: int) -> None:
        self.build = build
        self.profdb = build / "profdb"
        self.millions = millions
        self.folder = build / "bench" / f"{millions}m"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scratch = self.folder / "scratch.pdb"
        self.data = self.folder / "uftrace.data"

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

    @cached_property
    def trace(self) -> Path:
        """The history as JSON, with uftrace's own folder beside it. It is kept between runs."""
        path = self.folder / "trace.json"
        if not path.exists():
            output_of(["uftrace", "record", "-d", self.data, "--no-event", "--no-libcall", "-P.",
                       "-Arun_statement@arg2/s", "-Arun_round@arg2/i32", "-Asqlite3Malloc@arg1/i32",
                       self.workload, str(self.millions * ROUNDS_PER_MILLION)])
            with path.with_suffix(".part").open("wb") as part:
                subprocess.run(["uftrace", "dump", "-d", self.data, "--chrome"], stdout=part,
                               check=True)
            path.with_suffix(".part").rename(path)
        return path

    @cached_property
    def database(self) -> Path:
        """The history, imported."""
        path = self.folder / "history.pdb"
        measure([self.profdb, "import", path, self.trace], 1, fresh=path)
        return path

    @cached_property
    def uftrace(self) -> Cost:
        """What uftrace takes to answer one question."""
        warm(self.trace.with_name(self.data.name))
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

    def reshape(self, shape: str, *more: str) -> Command:
        """The command that writes the history in another shape."""
        program = self.compile("reshape.c", "reshape", "-O2", "-lsqlite3")
        return [program, shape, self.database, *more]

    def imports(self) -> None:
        """The import beside its floor."""
        program = self.compile("bare_insert.c", "bare_insert", "-O2", "-lsqlite3")
        times = []
        for _ in range(RUNS):
            self.scratch.unlink(missing_ok=True)
            times.append(float(output_of([program, self.database, self.scratch])))
        bare = min(times)
        with closing(sqlite3.connect(self.database)) as db:
            calls = db.execute("SELECT count(*) FROM call").fetchone()[0]
        heading(f"Import of {calls:,} calls ({self.trace.stat().st_size / 1e9:.2f} GB of JSON)",
                "Process", "Time", "Memory", "x bare insert", "x uftrace report")
        row("Bare insert of the call rows", duration(bare), "", "", "")
        cost_row("`uftrace report`", self.uftrace, "", "")
        for name, cost in [("JSON", self.plain_import),
                           ("uftrace.data", self.import_file(self.data, RUNS))]:
            cost_row(f"`profdb import`, {name}", cost, f"{cost.seconds / bare:.2f}",
                     f"{cost.seconds / self.uftrace.seconds:.2f}")
        print(f"\nThe file takes {self.database.stat().st_size / calls:.1f} bytes a call.")

    def reports(self) -> None:
        """Each question beside uftrace's."""
        heading("Reports", "Question", "Time", "Memory", "Faster than uftrace report")
        warm(self.database)
        for question in QUESTIONS:
            cost = self.ask(self.database, question, 3 * RUNS)
            ratio = self.uftrace.seconds / cost.seconds
            cost_row(f"`{' '.join(question)}`", cost, f"{ratio:.0f} x")

    def orders(self) -> None:
        """The same calls, written awkwardly."""
        heading("The same calls in other shapes", "Input", "Time", "Memory", "x plain import")
        path = self.folder / "reshaped.json"
        for shape in ["at-exit", "shuffled", "interleaved", "attributes"]:
            with path.open("wb") as stream:
                subprocess.run(self.reshape(shape), stdout=stream, check=True)
                os.fsync(stream.fileno())
            cost = self.import_file(path, 3)
            cost_row(shape, cost, f"{cost.seconds / self.plain_import.seconds:.2f}")
        path.unlink()
        for question in [["breakdown", "serial>0", "serial"], ["calls", "serial>0"]]:
            cost_row(f"then `{' '.join(question)}`", self.ask(self.scratch, question, 1), "")

    def scale(self) -> None:
        """Ten times the history, and then a small import beside it."""
        heading("Ten times the history, piped in", "Step", "Once", "Memory", "Ten times", "Memory")
        steps: dict[str, list[Cost]] = {}
        for times in (1, 10):
            steps.setdefault("import", []).append(
                measure([self.profdb, "import", self.scratch, "-"], 3 if times == 1 else 1,
                        fresh=self.scratch, producer=self.reshape("ordered", str(times))))
            for question in PATH_QUESTIONS:
                steps.setdefault(" ".join(question), []).append(self.ask(self.scratch, question))
        for name, (once, ten) in steps.items():
            cost_row(f"`{name}`", once, duration(ten.seconds), f"{ten.megabytes:.0f} MB")

        small = self.folder / "small.json"
        small.write_text("".join(shapes.whole(f"f{i % 50}", i * 10, 5) for i in range(1000)))
        beside = measure([self.profdb, "import", self.scratch, small], RUNS)
        print(f"\nImporting 1,000 calls takes {duration(beside.seconds)} into that file, and "
              f"{duration(self.import_file(small, RUNS).seconds)} into a new one.")

    def extremes(self) -> None:
        """Many paths, a deep stack, many threads."""
        heading("Extreme histories", "History", "Import", "Memory", "File", "Slowest of `top`, "
                "`tree` and `callers`", "Memory")
        path = self.folder / "extreme.json"
        for name, lines in [("1.1 M distinct paths", shapes.many_paths()),
                            ("Recursion 100,000 deep", shapes.deep_recursion()),
                            ("20,000 threads", shapes.many_threads())]:
            path.write_text("".join(lines))
            cost = self.import_file(path, 3)
            asked = [self.ask(self.scratch, question, 3)
                     for question in (["top", "f0_0"], ["tree"], ["callers", "f0_0"])]
            cost_row(name, cost, f"{self.scratch.stat().st_size / 1e6:.0f} MB",
                     duration(max(each.seconds for each in asked)),
                     f"{max(each.megabytes for each in asked):.0f} MB")
        path.unlink()

    def cookbook(self) -> None:
        """Every query on the page, in the stock shell, about this history's functions."""
        heading("The cookbook's queries", "Question", "Time", "Memory")
        page = (SOURCES.parent / "docs" / "cookbook.md").read_text()
        statement = output_of(["sqlite3", self.database, "SELECT id FROM calls_by_function WHERE "
                               "function = 'run_statement' ORDER BY duration DESC LIMIT 1"]).strip()
        for title, sql in re.findall(r"^## (.*?)\n.*?```sql\n(.*?)```", page, re.M | re.S):
            for pattern, replacement in [
                ("take_order", "sqlite3Select" if "zone" not in sql else "run_statement"),
                ("price_of", "sqlite3Malloc"),
                (r"CAST\(attrs.*= 0", "attrs ->> 'arguments' LIKE '%join%'"),
                (r"func_args\.\w+", "arguments"),
                (r"(call|parent) = \d+", rf"\1 = {statement}"),
            ]:
                sql = re.sub(pattern, replacement, sql)
            cost_row(title, measure(["sqlite3", "-readonly", self.database, sql], 3))

    def recorder(self) -> None:
        """The cost of recording one call. The program prints it, in ns."""
        flags = ["-O2", "-g", "-finstrument-functions"]
        ours = self.compile("call_cost.c", "ours", *flags, f"-L{self.build}",
                            f"-Wl,-rpath,{self.build}", "-lprofdb-trace")
        theirs = self.compile("call_cost.c", "theirs", *flags)
        target = self.folder / "recordings"
        commands: dict[str, Command] = {
            "profdb": ["env", "PROFDB_TRACE=calls.trace", ours],
            "`uftrace record`": ["uftrace", "record", "--no-libcall", theirs],
        }
        heading("Recording", "Recorder", "One call")
        for name, command in commands.items():
            costs = []
            for _ in range(RUNS):
                target.mkdir()
                costs.append(float(output_of(command, target).split()[0]))
                shutil.rmtree(target)
            row(name, f"{min(costs):.0f} ns")

    def callgrind(self) -> None:
        """The workload under Valgrind, with every instruction and many callers kept apart."""
        heading("Callgrind files", "File", "`profdb import`", "Memory", "`callgrind_annotate`",
                "Faster")
        for events, simulate in [("one event", "no"), ("nine events", "yes")]:
            path = self.folder / f"callgrind.{simulate}"
            output_of(["valgrind", "--log-file=/dev/null", "--tool=callgrind", "--dump-instr=yes",
                       "--collect-jumps=yes", "--separate-callers=30", f"--cache-sim={simulate}",
                       f"--callgrind-out-file={path}", self.workload, "5"])
            theirs = measure(["callgrind_annotate", "--auto=no", path], 1)
            ours = self.import_file(path, RUNS)
            cost_row(f"{path.stat().st_size / 1e6:.0f} MB, {events}", ours,
                     duration(theirs.seconds), f"{theirs.seconds / ours.seconds:.0f} x")


PARTS = {part.__name__: part for part in (
    Bench.imports, Bench.reports, Bench.orders, Bench.scale, Bench.extremes, Bench.cookbook,
    Bench.recorder, Bench.callgrind)}


def main() -> None:
    """Runs the parts that are named, or all."""
    parser = argparse.ArgumentParser(description="Measures profdb.")
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--millions", type=int, default=10, help="of calls to record")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(PARTS)}")

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores; "
          f"SQLite {sqlite3.sqlite_version}; {output_of(['uftrace', '--version']).split(' (')[0]}")
    bench = Bench(arguments.build.resolve(), arguments.millions)
    for name in arguments.parts or PARTS:
        PARTS[name](bench)
    bench.scratch.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
