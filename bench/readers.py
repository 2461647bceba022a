"""The part of the benchmark that shows each reader's time and memory at two sizes of input."""

from __future__ import annotations

import gzip
import json
import subprocess
from pathlib import Path
from typing import Any, Callable, Iterator

from inputs import SOURCES, Bench, count_calls
from measure import cost_row, duration, heading

DATA = SOURCES.parent / "tests" / "data"
SMALLER = 30_000_000  # bytes, roughly

Repeater = Callable[[bytes, int], Iterator[bytes]]


def concatenated(original: bytes, times: int) -> Iterator[bytes]:
    """For a format whose files may follow one another."""
    for _ in range(times):
        yield original


def devtools(original: bytes, times: int) -> Iterator[bytes]:
    """The same threads go on, and start a new profile each time."""
    events = json.loads(original)["traceEvents"]
    yield b"["
    for copy in range(times):
        for event in events:
            event["ts"] += 2_000_000
            if event["ph"] == "P":
                event["id"] = copy
            if event["name"] == "Profile":
                event["args"]["data"]["startTime"] += 2_000_000
        yield json.dumps(events).encode()[1:-1] + b","
    yield b"{}]"


def gecko(original: bytes, times: int) -> Iterator[bytes]:
    """Each thread's samples go on, with the same tables."""

    def lengthen(process: dict[str, Any]) -> None:
        for thread in process["threads"]:
            rows = thread["samples"]["data"]
            thread["samples"]["data"] = [
                [row[0], round(row[1] + 2000 * copy, 6), *row[2:]]
                for copy in range(times) for row in rows]
        for child in process["processes"]:
            lengthen(child)

    profile = json.loads(original)
    lengthen(profile)
    yield json.dumps(profile, separators=(",", ":")).encode()


# The bytes that one copy adds are given where they are not the whole file's.
INPUTS: list[tuple[str, str, Repeater, int]] = [
    ("DevTools", "chrome/devtools-till.json.gz", devtools, 0),
    ("JFR", "jfr/shop.jfr.gz", concatenated, 0),
    ("Firefox", "gecko/firefox-tills.json.gz", gecko, 70_000),
    ("bpftrace", "stack-dump/bpftrace.txt", concatenated, 0),
]


def compare_sizes(bench: Bench, name: str, write: Callable[[Path, int], None]) -> float:
    """Prints a row, and gives the larger input's time."""
    path = bench.folder / "repeated"
    sizes, costs = [], []
    for factor in (1, 10):
        write(path, factor)
        sizes.append(f"{path.stat().st_size / 1e6:.0f} MB")
        costs.append(bench.import_file(path, 2))
    path.unlink()
    cost_row(f"{name}, {sizes[0]}", costs[0], duration(costs[1].seconds),
             f"{costs[1].megabytes:.0f} MB")
    return costs[1].seconds


def readers(bench: Bench) -> None:
    """Real files made longer, and the workload as Perfetto's protobuf beside its JSON."""
    heading("Ten times the input", "Input", "Time", "Memory", "Ten times", "Memory")
    calls = count_calls(bench.database)
    program = bench.compile("as_perfetto.c", "as_perfetto", "-O2", "-lsqlite3")

    def write_perfetto(path: Path, factor: int) -> None:
        with path.open("wb") as stream:
            subprocess.run([program, bench.database, str(calls * factor // 10)], stdout=stream,
                           check=True)

    seconds = compare_sizes(bench, "Perfetto", write_perfetto)
    for name, file, repeat, added in INPUTS:
        original = (DATA / file).read_bytes()
        original = gzip.decompress(original) if file.endswith(".gz") else original

        def write(path: Path, factor: int) -> None:
            with path.open("wb") as stream:
                stream.writelines(repeat(original, SMALLER // (added or len(original)) * factor))

        compare_sizes(bench, name, write)
    print(f"\nA call takes {seconds / calls * 1e9:.0f} ns from Perfetto's protobuf, and "
          f"{bench.import_file(bench.trace, 2).seconds / calls * 1e9:.0f} ns from JSON.")
