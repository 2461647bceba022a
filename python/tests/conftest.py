"""Databases for the tests, and the command, whose answers the package must give."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import profdb

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "tests/data/query/example.json"
SERVICE = ROOT / "examples/service.json.gz"


def command(*words):
    return subprocess.run(["profdb", *map(str, words)], check=True, capture_output=True).stdout


def rows_of_command(*words):
    return json.loads(command(*words, "--format=json"))["rows"]


def write_calls(path, count):
    """A file of `count` calls to `handle`, each with a child."""
    with profdb.open(path, create=True) as db, db.writer() as writer:
        for i in range(count):
            writer.enter("handle", 100 * i)
            writer.set({"n": i, "kind": "even" if i % 2 == 0 else "odd"})
            writer.enter("work", 100 * i + 1)
            writer.leave(100 * i + 2 + i % 37)
            writer.leave(100 * i + 40 + i % 53)
    return path


@pytest.fixture
def empty(tmp_path):
    with profdb.open(tmp_path / "test.pdb", create=True) as db:
        yield db


@pytest.fixture
def example(empty):
    """The worked example of docs/reports.md."""
    empty.import_files(EXAMPLE)
    return empty


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with profdb.open(tmp_path_factory.mktemp("service") / "service.pdb", create=True) as db:
        db.import_files(SERVICE, name="old")
        db.import_files(SERVICE, name="new")
        yield db


@pytest.fixture(scope="session")
def long_history(tmp_path_factory):
    """400,000 calls, which fill several of Arrow's batches."""
    with profdb.open(write_calls(tmp_path_factory.mktemp("long") / "long.pdb", 200_000)) as db:
        yield db


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executor processes, which talk to this one over loopback."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    # Spark writes a relative path beneath the folder in which it was started.
    with chdir(tmp_path_factory.mktemp("spark")):
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session
