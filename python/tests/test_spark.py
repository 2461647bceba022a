"""A fleet on a cluster of two executor processes, against one file that holds all its runs."""

import os
import signal
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pyarrow
import pytest
from conftest import EXAMPLE, ROOT, SERVICE, command, write_calls
from pyspark.sql import functions

import profdb
from profdb.spark import Fleet, source


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files that differ in their functions and keys. One has two runs, and one has none."""
    folder = tmp_path_factory.mktemp("fleet")
    inputs = [[SERVICE], [EXAMPLE, ROOT / "examples/shop.json.gz"], [], [SERVICE]]
    for number, paths in enumerate(inputs):
        with profdb.open(folder / f"host{number}.pdb", create=True) as db:
            for path in paths:
                db.import_files(path)
    write_calls(folder / "host4.pdb", 3000)
    return folder


@pytest.fixture(scope="module")
def merged(folder, tmp_path_factory):
    with profdb.open(tmp_path_factory.mktemp("merged") / "all.pdb", create=True) as db:
        for number in 0, 1, 3, 4:
            db.import_files(folder / f"host{number}.pdb")
        yield db


@pytest.fixture
def fleet(spark, folder):
    return Fleet(spark, folder / "*.pdb")


@pytest.mark.parametrize(
    ("report", "arguments", "options"),
    [
        ("top", [], {"limit": 5}),
        ("top", ["handle and duration>p99"], {"hide": "fetch"}),
        ("tree", ["rows>60 or n<100"], {"min": "1%", "split": "format"}),
        ("callers", ["burn"], {"by": "function", "depth": 3}),
        ("breakdown", ["handle", "format", "lang"], {"sort": "p99", "limit": 3}),
        ("breakdown", ["handle", "rows"], {"buckets": 5}),
        ("breakdown", ["handle"], {}),
        ("history", ["render"], {}),
        ("top", ["handle and rows>1000000"], {}),
    ],
)
def test_a_fleet_answers_as_one_file(fleet, merged, report, arguments, options):
    expected = getattr(merged, report)(*arguments, run="all", **options)
    frame = getattr(fleet, report)(*arguments, **options)
    assert frame.select(*expected.columns).toArrow().to_pylist() == (
        pyarrow.table(expected).to_pylist()
    )
    assert (fleet.metric, fleet.unit, fleet.total) == (
        expected.metric,
        expected.unit,
        expected.total,
    )


def test_a_name_that_all_files_lack_is_an_error(fleet):
    with pytest.raises(profdb.NotFoundError, match="did you mean 'handle'"):
        fleet.top("handel")


def test_a_pattern_that_matches_nothing_is_an_error(spark, tmp_path):
    with pytest.raises(profdb.NotFoundError, match="no database matches"):
        Fleet(spark, tmp_path / "*.pdb")


def test_calls_are_those_of_one_file(fleet, merged):
    columns = ["name", "start", "duration", "self", "depth", "rows", "format"]
    selector, keys = "handle and duration>p50", ["rows", "format"]
    expected = merged.calls(selector, run="all", attributes=keys)
    calls = fleet.calls(selector, attributes=keys).select(*columns).collect()
    assert sorted(map(tuple, calls), key=repr) == sorted(
        (tuple(row[name] for name in columns) for row in expected), key=repr
    )


def test_several_executors_read_one_large_file(spark, long_history, tmp_path):
    calls = Fleet(spark, long_history.path).calls(attributes=True)
    calls.withColumn("part", functions.spark_partition_id()).write.parquet(str(tmp_path / "calls"))
    sums = spark.read.parquet(str(tmp_path / "calls")).selectExpr(
        "count(DISTINCT part)", "count(*)", "count(DISTINCT id)", "sum(self)", "max(database)"
    )
    assert tuple(sums.first()) == (
        4,
        400_000,
        400_000,
        long_history.top().total,
        str(long_history.path),
    )


def test_small_files_share_a_partition():
    files = [source.Range(0, "a", 1, 10), source.Range(1, "b", 5, 30_004)]
    assert source.split(files, cores=8) == [
        [(0, "a", 1, 10), (1, "b", 5, 19_994)],
        [(1, "b", 19_995, 30_004)],
    ]


def test_a_gathered_run_answers_the_command(fleet, merged, tmp_path):
    path = tmp_path / "all.pdb"
    assert fleet.gather("rows>60", path, labels={"day": "monday"}) == 1
    assert command("tree", path, "--run", "day=monday", "--format=csv") == command(
        "tree", merged.path, "rows>60", "--run", "all", "--format=csv"
    )


def test_a_gathering_that_fails_leaves_no_file(fleet, tmp_path):
    with pytest.raises(profdb.NotFoundError, match="nothing to gather"):
        fleet.gather("rows>99999", tmp_path / "all.pdb")
    assert not list(tmp_path.iterdir())


def test_gathering_among_the_fleets_files_is_noticed(spark, tmp_path):
    write_calls(tmp_path / "host.pdb", 3)
    with pytest.warns(UserWarning, match="count its cost twice"):
        Fleet(spark, tmp_path).gather(None, tmp_path / "all.pdb")
    with pytest.raises(profdb.UsageError, match="one of the fleet's own files"):
        Fleet(spark, tmp_path).gather(None, tmp_path / "all.pdb")


def test_a_faulty_file_fails_the_job_or_is_listed(spark, folder, tmp_path):
    missing, damaged, sampled = (
        str(tmp_path / name) for name in ["gone.pdb", "cut.pdb", "perf.pdb"]
    )
    Path(damaged).write_bytes((folder / "host0.pdb").read_bytes()[:50_000])
    with profdb.open(sampled, create=True) as db:
        db.import_files(ROOT / "tests/data/folded/pyspy-shop.folded")
    for faulty in missing, damaged, sampled:
        with pytest.raises(profdb.Error, match=faulty):
            Fleet(spark, [folder, faulty]).top()
    fleet = Fleet(spark, [folder, missing, damaged, sampled], skip=True)
    assert fleet.top().collect() == Fleet(spark, folder).top().collect()
    assert list(fleet.skipped) == [missing, damaged, sampled]
    assert "measured by wall" in fleet.skipped[sampled]


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def has_open(pid, path):
    with suppress(OSError):
        return any(file.readlink() == path for file in Path(f"/proc/{pid}/fd").iterdir())
    return False


def descendants(root):
    children = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            children.setdefault(parent_of(process.name), []).append(int(process.name))
    found = list(children.get(root, []))
    for pid in found:
        found += children.get(pid, [])
    return found


def executor_reading(path):
    """Of the processes that this test started, the JVM whose Python worker has the file open."""
    while not (readers := [pid for pid in descendants(os.getpid()) if has_open(pid, path)]):
        time.sleep(0.05)
    pid = readers[0]
    while Path(f"/proc/{pid}/exe").resolve() == Path(sys.executable).resolve():
        pid = parent_of(pid)
    assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return pid


def test_an_executor_dies_in_mid_job(fleet, merged, folder):
    """A lock holds one task up after the files before it have been read, until it is killed."""
    with closing(sqlite3.connect(folder / "host4.pdb")) as lock, ThreadPoolExecutor() as pool:
        lock.execute("BEGIN EXCLUSIVE")
        answer = pool.submit(fleet.tree, "handle")
        os.kill(executor_reading(folder / "host4.pdb"), signal.SIGKILL)
        lock.rollback()
        tree = answer.result().toArrow().to_pylist()
    assert tree == list(merged.tree("handle", run="all"))
