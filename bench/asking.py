"""The parts of the benchmark that time commands on the imported history."""

from __future__ import annotations

import os
import re
import shlex
import shutil

from inputs import RUNS, SOURCES, Bench, count_calls
from measure import Cost, cost_row, heading, measure, output_of, summary, warm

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

# arg1 is the size given to sqlite3Malloc. arg2 is a round's number, or the kind of a statement.
CAUSE_QUESTIONS = [shlex.split(question) for question in [
    "explain run_statement",
    "explain sqlite3Malloc",
    "explain sqlite3_mutex_enter",
    "explain duration>p99",
    "explain function~*",
    "growth run_round arg2",
    "growth sqlite3Malloc arg1",
    "repeats",
    "repeats --within run_statement",
    "callers sqlite3Malloc --sum arg1",
    "breakdown run_statement arg2 --sum arg1",
    "breakdown sqlite3Malloc arg1 ^arg2",
    "breakdown sqlite3Malloc arg1 @id",
    "top ^arg2=join --merge-templates",
    "top duration>p99",
    "diff run_statement --new duration>p99",
    "breakdown function~* function ^arg2",
    "calls --sum arg1",
]]


def reports(bench: Bench) -> None:
    """Each question beside uftrace's."""
    heading("Reports", "Question", "Time", "Memory", "Faster than uftrace report")
    warm(bench.database)
    for question in QUESTIONS:
        cost = bench.ask(bench.database, question, 3 * RUNS)
        ratio = bench.uftrace.seconds / cost.seconds
        cost_row(f"`{' '.join(question)}`", cost, f"{ratio:.0f} x")


def causes(bench: Bench) -> None:
    """The questions about attributes that go beyond one condition or one key."""
    heading("Finding causes", "Question", "Time", "Memory")
    warm(bench.native)
    for question in CAUSE_QUESTIONS:
        cost_row(f"`{shlex.join(question)}`", bench.ask(bench.native, question))


def explorer(bench: Bench) -> None:
    """Steps in a browser. It needs what `make test-browser` installs."""
    heading("The explorer", "Step", "Median", "Slowest")
    warm(bench.native)
    print(output_of(["env", f"PROFDB={bench.profdb}", "node", SOURCES / "explorer.mjs",
                     bench.native]))


def upgrade_once(bench: Bench) -> Cost:
    """Upgrades a copy of the format 1 file. The copy is synced first, so as not to be timed."""
    shutil.copyfile(bench.format_1, bench.scratch)
    with bench.scratch.open("rb") as copy:
        os.fsync(copy.fileno())
    return measure([bench.profdb, "upgrade", bench.scratch], 1)


def whole(bench: Bench) -> None:
    """The commands that go through every call."""
    heading("The whole file", "Command", "Time", "Memory")
    database = bench.native
    warm(database)
    for command in (["report", "-o", "-"], ["export", "--as", "csv"], ["check"]):
        cost_row(f"`{' '.join(command)}`", bench.ask(database, command, 3))
    cost_row("`upgrade`", summary([upgrade_once(bench) for _ in range(3)]))
    calls = count_calls(database)
    print(f"\nThe file takes {database.stat().st_size / calls:.1f} bytes a call, and "
          f"{bench.format_1.stat().st_size / calls:.1f} in format 1.")


def cookbook(bench: Bench) -> None:
    """Every query on the page, in the stock shell, about this history's functions."""
    heading("The cookbook's queries", "Question", "Time", "Memory")
    page = (SOURCES.parent / "docs" / "cookbook.md").read_text()
    statement = output_of(["sqlite3", bench.database, "SELECT id FROM calls_by_function WHERE "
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
        cost_row(title, measure(["sqlite3", "-readonly", bench.database, sql], 3))
