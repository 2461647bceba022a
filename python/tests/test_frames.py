"""Results in pyarrow, pandas, Polars and DuckDB."""

import subprocess
import sys

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from conftest import write_calls

import profdb

BIG = 2**62 + 1  # which a float cannot hold


@pytest.fixture
def mixed(empty):
    with empty.writer() as writer:
        writer.enter("f", 0)
        writer.set({"big": BIG, "real": 1, "mixed": 7, "name": "x"})
        writer.enter("g", 1)
        writer.set({"real": 0.5, "mixed": "seven"})
        writer.leave(2)
        writer.leave(9)
    return empty


def test_attributes_become_typed_columns(mixed):
    table = pyarrow.table(mixed.calls(attributes=True))
    table.validate(full=True)
    assert table.select(["parent", "depth", "big", "real", "mixed", "$.name"]).to_pydict() == {
        "parent": [None, 1],
        "depth": [0, 1],
        "big": [BIG, None],
        "real": [1.0, 0.5],
        "mixed": ["7", "seven"],
        "$.name": ["x", None],
    }
    assert mixed.calls(attributes="real").columns[-2:] == ("depth", "real")
    with pytest.raises(profdb.NotFoundError, match="'REAL'; the keys are big, real"):
        mixed.calls(attributes="REAL")


def test_pandas_keeps_integers_beside_nulls(mixed):
    frame = mixed.calls(attributes=["big"]).to_pandas()
    assert frame["big"].dtype == pandas.Int64Dtype()
    assert frame["big"][0] == BIG
    assert frame["big"][1] is pandas.NA


def test_an_empty_result_has_its_columns(example):
    table = pyarrow.table(example.calls("n=7"))
    assert len(table) == 0
    assert table.schema == pyarrow.table(example.calls()).schema


def test_each_library_reads_every_call(long_history):
    calls = long_history.calls(attributes=True)
    table = pyarrow.table(calls)
    table.validate(full=True)
    assert len(table.to_batches()) > 1
    assert (
        table.drop_columns("attrs").to_pylist()[::997]
        == [{name: value for name, value in row.items() if name != "attrs"} for row in calls][::997]
    )
    expected = (400_000, long_history.top().total, 199_999)
    frame = polars.DataFrame(calls)
    assert (len(frame), frame["self"].sum(), frame["n"].max()) == expected
    assert duckdb.sql("SELECT count(*), sum(self), max(n) FROM calls").fetchone() == expected


def test_duckdb_joins_calls_to_their_parents(long_history):
    calls = long_history.calls(attributes="kind")  # noqa: F841, as DuckDB finds it by its name
    joined = duckdb.sql(
        "SELECT above.kind, count(*), sum(below.duration) FROM calls AS below "
        "JOIN calls AS above ON above.id = below.parent GROUP BY 1 ORDER BY 1"
    )
    groups = long_history.breakdown("work", "^kind", sort="value")
    assert joined.fetchall() == [(row["value"], row["calls"], row["total"]) for row in groups]


TO_PARQUET = """
import sys, pyarrow, pyarrow.parquet, profdb
batches = pyarrow.RecordBatchReader.from_stream(profdb.open(sys.argv[1]).calls())
with pyarrow.parquet.ParquetWriter(sys.argv[2], batches.schema) as parquet:
    for batch in batches:
        parquet.write_batch(batch)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def test_parquet_is_written_in_flat_memory(tmp_path):
    def peak_kilobytes(count):
        paths = write_calls(tmp_path / f"{count}.pdb", count), tmp_path / "calls.parquet"
        peak = subprocess.check_output([sys.executable, "-c", TO_PARQUET, *paths])
        assert pyarrow.parquet.read_metadata(paths[1]).num_rows == 2 * count
        return int(peak)

    # A table of the further calls would take about 300 MB.
    assert peak_kilobytes(1_500_000) - peak_kilobytes(400_000) < 60_000
