"""Times a fleet's questions on two executors, and prints the rows of a table.

python fleet.py FOLDER COUNT...
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession

from profdb.spark import Fleet

RUNS = 3
QUESTIONS: dict[str, Callable[[Fleet], object]] = {
    "`top`": lambda fleet: fleet.top().collect(),
    "`tree arg2=join`, to 1%": lambda fleet: fleet.tree("arg2=join", min="1%").collect(),
    "`callers sqlite3Malloc`": lambda fleet: fleet.callers("sqlite3Malloc").collect(),
    "`breakdown sqlite3Malloc arg1`": lambda fleet: fleet.breakdown(
        "sqlite3Malloc", "arg1"
    ).collect(),
    "`history run_statement`": lambda fleet: fleet.history("run_statement").collect(),
    "`calls sqlite3Malloc`, counted": lambda fleet: fleet.calls("sqlite3Malloc").count(),
}


def seconds_of(ask: Callable[[], object]) -> float:
    start = time.perf_counter()
    ask()
    return time.perf_counter() - start


def main(folder: Path, counts: list[int]) -> None:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    for setting in "spark.ui.enabled", "spark.ui.showConsoleProgress":
        builder = builder.config(setting, "false")
    files = sorted(folder.glob("*.pdb"))
    with builder.getOrCreate() as spark:
        for name, ask in QUESTIONS.items():
            asks = [partial(ask, Fleet(spark, files[:count])) for count in counts]
            times = [min(seconds_of(each) for _ in range(RUNS)) for each in asks]
            per_file = (times[-1] - times[-2]) / (counts[-1] - counts[-2])
            cells = [f"{seconds:.2f} s" for seconds in times]
            print("|", " | ".join([name, *cells, f"{per_file * 1000:.1f} ms"]), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(count) for count in sys.argv[2:]])
