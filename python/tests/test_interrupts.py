"""Other threads run during a long call, and Ctrl-C stops it. Each call here would never end."""

import os
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import pyarrow
import pytest
from conftest import EXAMPLE

from profdb import Result


@pytest.fixture(autouse=True)
def sigint_raises():
    """A shell starts a background job with SIGINT ignored, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def ctrl_c():
    """Another thread presses it, which it can do only if the call has released the GIL."""
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        yield
    timer.join()


def test_a_question_is_stopped(example):
    with ctrl_c():
        example.sql(
            "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c) SELECT max(x) FROM c"
        )
    assert example.top().total == 100


def test_the_wait_for_a_lock_is_stopped(example):
    with closing(sqlite3.connect(example.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with ctrl_c():
            example.top()
        with ctrl_c():
            example.import_files(EXAMPLE)
    assert len(example.runs()) == 1


def feed_for_ever(pipe):
    with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as stream:
        while True:
            stream.write(b"main;f 1\n" * 10_000)


def test_an_import_is_stopped_and_changes_nothing(example, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    before = example.path.read_bytes()
    feeder = threading.Thread(target=feed_for_ever, args=[pipe])
    feeder.start()
    with ctrl_c():
        example.import_files(pipe)
    feeder.join()
    assert example.path.read_bytes() == before


def test_an_import_from_a_silent_pipe_is_stopped(example, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pipe.open("r+b", buffering=0), ctrl_c():
        example.import_files(pipe)
    assert len(example.runs()) == 1


@pytest.mark.parametrize("read", [Result.to_pandas, Result.to_text])
def test_reading_a_result_is_stopped(long_history, read):
    calls = long_history.calls()
    with ctrl_c():
        while True:
            read(calls)
    assert len(pyarrow.table(calls)) == 400_000


def test_another_library_gets_an_error_and_not_a_part_of_the_rows(long_history):
    calls = long_history.calls()
    with ctrl_c():
        while True:
            with suppress(OSError):
                assert len(pyarrow.table(calls)) == 400_000
