"""Made-up histories that are extreme in one way each, as lines of trace event JSON."""

from typing import Iterator


def whole(name: str, start: int, length: int, thread: int = 1) -> str:
    """One call."""
    return f'{{"ph":"X","name":"{name}","ts":{start},"dur":{length},"pid":1,"tid":{thread}}}\n'


def many_paths() -> Iterator[str]:
    """A tree six deep with ten functions at each level: 1,111,110 calls, each a path."""
    for leaf in range(10**6):
        for level in range(6):
            leaves = 10 ** (5 - level)
            if leaf % leaves == 0:
                name = f"f{level}_{leaf // leaves % 10}"
                yield whole(name, leaf * 20 + level, leaves * 20 - 2 * level - 1)


def deep_recursion() -> Iterator[str]:
    """Two functions that call each other 100,000 deep."""
    for depth in range(100_000):
        yield whole(f"f0_{depth % 2}", depth, 2 * (100_000 - depth))


def many_threads() -> Iterator[str]:
    """20,000 threads of 50 calls each."""
    for turn in range(25):
        for thread in range(20_000):
            yield whole("f0_0", turn * 10, 8, thread)
            yield whole(f"f1_{turn % 5}", turn * 10 + 1, 5, thread)
