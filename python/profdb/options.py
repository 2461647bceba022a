"""The keywords that reports take."""

from collections.abc import Sequence
from typing import Literal, TypedDict

Runs = str | int | Sequence[int]
Sort = Literal["total", "self", "calls", "min", "mean", "p50", "p95", "p99", "max", "value"]


class Options(TypedDict, total=False):
    """The command line's options, with `_` for `-`. docs/reports.md gives their meanings.

    A report refuses any that it cannot honour. None is the default. Times and costs are text such
    as "1.5s", "64kB" or "1%", or else integers in the metric's own unit.
    """

    # Which data.
    run: Runs | None
    last: int | None
    thread: str | int | None
    metric: str | None
    sum: str | None
    from_: str | int | None
    to: str | int | None

    # How stacks are rewritten.
    under: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    hide: str | Sequence[str] | None
    by: Literal["function", "file", "library"] | None
    split: str | None
    merge_templates: bool | None
    fold_recursion: bool | None

    # Order and cuts.
    sort: Sort | None
    min: str | int | None
    depth: int | None
    branch: str | Sequence[str] | None
    limit: int | None

    # Of one report or two.
    flat: bool | None
    buckets: int | None
    within: str | None
    old: Runs | None
    new: Runs | None
    old_selector: str | None
    new_selector: str | None
    tree: bool | None
    fail_above: str | None
    noise: str | int | None
