"""The Spark data source of single calls. A partition is some ranges of call ids."""

from __future__ import annotations

import base64
import json
import os
import weakref
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from profdb import _native
from profdb.result import Result

# Calls in a partition, selected or not. A task takes longer to start than to read fewer.
_LEAST_CALLS = 20_000
_MOST_CALLS = 4_000_000

_registered: weakref.WeakSet[SparkSession] = weakref.WeakSet()


class Range(NamedTuple):
    """The calls of one file whose ids are from `first` to `last`."""

    file: int
    path: str
    first: int
    last: int


def split(files: list[Range], cores: int) -> list[list[Range]]:
    """Partitions of equal size: a large file is in several, and small files share one."""
    total = sum(file.last - file.first + 1 for file in files)
    size = min(max(-(-total // (2 * cores)), _LEAST_CALLS), _MOST_CALLS)
    partitions: list[list[Range]] = [[]]
    room = size
    for file in files:
        first = file.first
        while first <= file.last:
            if not room:
                partitions.append([])
                room = size
            count = min(room, file.last - first + 1)
            partitions[-1].append(file._replace(first=first, last=first + count - 1))
            first += count
            room -= count
    return partitions


class CallsReader(DataSourceReader):
    """Spark plans with one copy of this, and sends another to each task."""

    def __init__(self, request: str, partitions: str) -> None:
        self._request = request
        self._partitions = partitions

    def partitions(self) -> Sequence[InputPartition]:
        return [InputPartition(ranges) for ranges in json.loads(self._partitions)]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        worker = _native.worker_new(base64.b64decode(self._request))
        for file, path, first, last in partition.value:
            calls = Result(_native.worker_calls(worker, file, os.fsencode(path), first, last))
            for batch in pyarrow.RecordBatchReader.from_stream(calls):
                yield batch.append_column("database", pyarrow.repeat(path, len(batch)))


class CallsSource(DataSource):
    """Its options are those that `read` gives it."""

    @classmethod
    def name(cls) -> str:
        return "profdb_calls"

    def reader(self, schema: StructType) -> DataSourceReader:
        return CallsReader(self.options["request"], self.options["partitions"])


def read(spark: SparkSession, request: bytes, columns: Result, files: list[Range]) -> DataFrame:
    """The calls that a fleet's last request asks for. `columns` is its empty result."""
    if spark not in _registered:
        spark.dataSource.register(CallsSource)
        _registered.add(spark)
    schema = from_arrow_schema(pyarrow.table(columns).schema).add("database", "string")
    return spark.read.load(
        format=CallsSource.name(),
        schema=schema,
        request=base64.b64encode(request).decode(),
        partitions=json.dumps(split(files, spark.sparkContext.defaultParallelism)),
    )
