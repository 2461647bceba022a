"""The parts of the benchmark that use the Python package. They run the programs in the folder
`python`, in the environment of `make test-python`."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

from inputs import RUNS, SOURCES, Bench, count_calls
from measure import Command, Cost, cost_row, heading, output_of, summary, warm

FLEET_SIZES = [10, 100, 1000]
ROUNDS_IN_A_FILE = 4


def python_command(bench: Bench, program: str) -> Command:
    """Installs the package first."""
    output_of([SOURCES.parent / "scripts" / "install-python", bench.build])
    prefix = bench.build / "python" / "full"
    return ["env", f"JAVA_HOME={prefix}/lib/jvm", prefix / "bin" / "python",
            SOURCES / "python" / program]


def cost_of(command: Command) -> Cost:
    """The program prints its own time."""
    with tempfile.NamedTemporaryFile("r") as peak:
        seconds = output_of(["time", "--format=%M", f"--output={peak.name}", *command])
        return Cost(float(seconds), int(peak.read()) / 1024)


def frames(bench: Bench) -> None:
    """Every call, into other libraries."""
    program = python_command(bench, "frames.py")
    heading("Python", f"{count_calls(bench.native):,} calls, into", "Time", "Memory")
    warm(bench.native)
    for destination, name in [("arrow", "An Arrow table"),
                              ("attributes", "The same, with `attributes=True`"),
                              ("polars", "A Polars frame"),
                              ("duckdb", "A sum by name in DuckDB"),
                              ("parquet", "A Parquet file")]:
        costs = [cost_of([*program, bench.native, destination]) for _ in range(RUNS)]
        cost_row(name, summary(costs))


def fleet(bench: Bench) -> None:
    """Copies of a short recording, as the files of many hosts."""
    program = python_command(bench, "fleet.py")
    original = bench.database_of("host", bench.record("host.data", ROUNDS_IN_A_FILE))
    heading(f"A fleet, of files with {count_calls(original):,} calls in "
            f"{original.stat().st_size / 1e6:.1f} MB", "Question",
            *(f"{size:,} files" for size in FLEET_SIZES), "Each further file")
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        for number in range(FLEET_SIZES[-1]):
            shutil.copyfile(original, Path(folder) / f"{number}.pdb")
        output_of(["sync", "--file-system", folder])
        subprocess.run([*program, folder, *map(str, FLEET_SIZES)], check=True)
