"""Measures profdb beside DuckDB, uftrace, SQLite and callgrind_annotate, for docs/performance.md.

    python3 bench/run.py BUILD_FOLDER [OPTION]... [PART]...

The inputs are kept in BUILD_FOLDER/bench, which needs about 12 GB for the default 10 M calls.
"""

from __future__ import annotations

import argparse
import os
import re
import sqlite3
from pathlib import Path

from asking import causes, cookbook, explorer, reports, whole
from importing import callgrind, extremes, imports, orders, piped, scale
from in_python import fleet, frames
from inputs import Bench
from measure import output_of
from readers import readers
from recording import recorder
from versus_duckdb import HISTORIES, duckdb

USUAL_PARTS = [imports, reports, causes, duckdb, whole, orders, scale, readers, extremes, cookbook,
               recorder, callgrind]
PARTS = {part.__name__: part for part in [*USUAL_PARTS, piped, explorer, frames, fleet]}


def parse_arguments() -> argparse.Namespace:
    """Exits on a mistake."""
    parser = argparse.ArgumentParser(description="Measures profdb.")
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("parts", nargs="*", metavar="part",
                        help=f"{', '.join(PARTS)}; by default, all but the last four")
    parser.add_argument("--millions", type=int, default=10, help="of calls to record")
    parser.add_argument("--piped-millions", type=int, default=1000,
                        help="of calls for the part piped; 1000 by default")
    parser.add_argument("--history", action="append", choices=HISTORIES,
                        help="ask only about this one in the part duckdb; may be repeated")
    parser.add_argument("--reuse", action="store_true",
                        help="ask the databases of the last run, and do not import them again")
    parser.add_argument("--inputs", type=Path, help="where to keep them, instead of BUILD/bench")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(PARTS)}")
    return arguments


def main() -> None:
    """Runs the parts that are named, or the usual ones."""
    arguments = parse_arguments()
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores; "
          f"SQLite {sqlite3.sqlite_version}; {output_of(['uftrace', '--version']).split(' (')[0]}")
    folder = (arguments.inputs or arguments.build / "bench").resolve() / f"{arguments.millions}m"
    folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.build.resolve(), folder, arguments.millions, arguments.piped_millions,
                  arguments.reuse, arguments.history or list(HISTORIES))
    for part in [PARTS[name] for name in arguments.parts] or USUAL_PARTS:
        part(bench)
    bench.scratch.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
