"""The part of the benchmark that times the recorder."""

from __future__ import annotations

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from inputs import RUNS, SOURCES, Bench
from measure import Command, duration, heading, output_of, row

PROGRAMS = ["trivial", "allocator", "parser"]
MODES: list[list[str]] = [[], ["--cpu"]]


def compile_recorded(bench: Bench, source: str, name: str) -> Path:
    """Builds a program with every function recorded."""
    return bench.compile(source, name, "-O2", "-g", "-finstrument-functions", "-DPROFDB_TRACE",
                         f"-I{SOURCES.parent}/include", f"-L{bench.build}",
                         f"-Wl,-rpath,{bench.build}", "-lprofdb-trace")


def call_cost(bench: Bench) -> None:
    """The cost of recording one call. The program prints it, in ns."""
    ours = compile_recorded(bench, "call_cost.c", "ours")
    theirs = bench.compile("call_cost.c", "theirs", "-O2", "-g", "-finstrument-functions")
    target = bench.folder / "recordings"
    commands: dict[str, Command] = {
        "profdb": ["env", "PROFDB_TRACE=calls.trace", ours],
        "`uftrace record`": ["uftrace", "record", "--no-libcall", theirs],
    }
    heading("Recording", "Recorder", "One call")
    costs: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(2 * RUNS):
        for name, command in commands.items():
            target.mkdir()
            costs[name].append(float(output_of(command, target).split()[0]))
            shutil.rmtree(target)
    for name in commands:
        row(name, f"{min(costs[name]):.0f} ns")


def recorded_times(bench: Bench, program: Path, options: list[str]) -> tuple[int, int]:
    """The wall time and the net time of the program's function `run`."""
    bench.scratch.unlink(missing_ok=True)
    output_of([bench.profdb, "record", bench.scratch, *options, "--", program])
    with closing(sqlite3.connect(bench.scratch)) as db:
        totals = dict(db.execute("SELECT metric, total FROM totals WHERE function = 'run'"))
    return totals["wall"], totals["net"]


def net_times(bench: Bench) -> None:
    """How much of the time that recording adds is left in `net`. Of several recordings, the
    quickest is taken, with its own `net`."""
    heading("Net times", "Program", "Untraced", "`wall`", "`net`", "Left of the added time")
    for name in PROGRAMS:
        source = f"recorded/{name}.c"
        plain = bench.compile(source, "plain", "-O2", f"-I{SOURCES.parent}/include")
        traced = compile_recorded(bench, source, "traced")
        for options in MODES:
            turns = [(int(output_of([plain])), recorded_times(bench, traced, options))
                     for _ in range(3 * RUNS)]
            true = min(untraced for untraced, _ in turns) / 1e9
            wall, net = (time / 1e9 for time in min(recorded for _, recorded in turns))
            row(" ".join([name, *(f"`{option}`" for option in options)]), duration(true),
                duration(wall), duration(net), f"{round(100 * (net - true) / (wall - true))}%")


def recorder(bench: Bench) -> None:
    """What recording costs, and how well that is taken off."""
    call_cost(bench)
    net_times(bench)
