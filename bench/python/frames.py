"""Takes every call of a database to another library, for the benchmark to time.

python frames.py DATABASE DESTINATION
"""

import sys
import tempfile
import time

import duckdb
import polars
import pyarrow
import pyarrow.parquet

import profdb


def write_parquet(calls: profdb.Result) -> None:
    batches = pyarrow.RecordBatchReader.from_stream(calls)
    with (
        tempfile.NamedTemporaryFile() as file,
        pyarrow.parquet.ParquetWriter(file.name, batches.schema) as parquet,
    ):
        for batch in batches:
            parquet.write_batch(batch)


def main(path: str, destination: str) -> None:
    """Prints the seconds from opening the file, which leave out Python's start and end."""
    start = time.perf_counter()
    calls = profdb.open(path).calls(attributes=destination == "attributes")
    kept: object = None
    if destination == "parquet":
        write_parquet(calls)
    elif destination == "polars":
        kept = polars.DataFrame(calls)
    elif destination == "duckdb":
        kept = duckdb.sql("SELECT name, sum(self) FROM calls GROUP BY name").fetchall()
    else:
        kept = pyarrow.table(calls)
    print(time.perf_counter() - start)
    del kept


if __name__ == "__main__":
    main(*sys.argv[1:])
