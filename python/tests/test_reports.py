"""Reports as methods: their keywords, their rows and their errors."""

import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import metadata
from xml.etree import ElementTree

import pytest
from conftest import command, rows_of_command

import profdb
from profdb import _native

QUESTIONS = [
    ("top", [], {}, ""),
    ("top", ["rows>60"], {"by": "file", "run": [1, 2]}, "'rows>60' --by file --run 1,2"),
    (
        "tree",
        ["handle"],
        {"min": "1%", "hide": ["fetch", "escape"], "from_": "10ms", "fold_recursion": True},
        "handle --min 1% --hide fetch --hide escape --from 10ms --fold-recursion",
    ),
    ("tree", [], {"under": "render", "depth": 2, "split": None}, "--under render --depth 2"),
    ("callers", ["escape"], {"flat": True}, "escape --flat"),
    ("breakdown", ["handle"], {}, "handle"),
    ("breakdown", ["handle", "format", "lang"], {"sort": "p99"}, "handle format lang --sort p99"),
    ("breakdown", ["handle", "rows"], {"buckets": 4}, "handle rows --buckets 4"),
    ("calls", ["handle"], {"limit": 5, "sum": "rows"}, "handle --limit 5 --sum rows"),
    ("backtrace", [7], {}, "7"),
    ("graph", ["render"], {}, "render"),
    ("timeline", [], {"buckets": 9}, "--buckets 9"),
    ("explain", ["handle"], {}, "handle"),
    ("growth", ["handle", "rows"], {}, "handle rows"),
    ("repeats", [], {}, ""),
    ("diff", [], {"old": "old", "new": 2}, "old 2"),
    ("history", ["render"], {}, "render"),
    ("runs", [], {}, ""),
    ("threads", [], {}, ""),
]


@pytest.mark.parametrize(("report", "arguments", "options", "words"), QUESTIONS)
def test_each_report_has_the_rows_of_the_command(service, report, arguments, options, words):
    expected = rows_of_command(report, service.path, *shlex.split(words))
    rows = list(getattr(service, report)(*arguments, **options))
    assert expected
    for row, wanted in zip(rows, expected, strict=True):
        assert {name: row[name] for name in wanted} == wanted


def test_the_keywords_are_the_options_of_the_library():
    keywords = {keyword.removesuffix("_") for keyword in profdb.Options.__annotations__}
    assert keywords | {"selector", "key", "more_keys"} == set(_native.options())


def test_there_is_one_version():
    assert metadata.version("profdb") == profdb.__version__
    assert profdb.__version__ in command("--version").decode()


def test_a_result_outlives_its_database_and_can_be_read_again(example):
    tree = example.tree("f")
    example.close()
    assert (tree.report, tree.metric, tree.unit, tree.total) == ("tree", "wall", "ns", 70)
    assert len(tree) == 5
    for _ in range(2):
        assert [(row["position"], row["parent"], row["name"]) for row in tree] == [
            (1, None, "f"),
            (2, 1, "g"),
            (3, 2, "h"),
            (4, 1, "f"),
            (5, 4, "g"),
        ]
    with pytest.raises(profdb.UsageError, match="the database is closed"):
        example.top()


def test_threads_share_a_database_and_a_result(service):
    calls = service.calls("handle")
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda _: service.top("handle").total, range(8))
        sums = pool.map(lambda _: sum(row["duration"] for row in calls), range(8))
        assert {*totals, *sums} == {calls.total}


def test_sql_may_use_the_reports(example):
    rows = example.sql("SELECT name, total FROM profdb_top('f') WHERE calls = 3 ORDER BY name")
    assert list(rows) == [{"name": "f", "total": 70}, {"name": "g", "total": 38}]


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda db: db.top("mian"), profdb.NotFoundError, "did you mean 'main'"),
        (lambda db: db.top("n>"), profdb.UsageError, "n>"),
        (lambda db: db.top(colour="red"), profdb.UsageError, "colour"),
        (lambda db: db.top(min=0.5), profdb.UsageError, "such as '1.5s' or '1%'"),
        (lambda db: db.top(buckets=3), profdb.UsageError, "buckets"),
        (lambda db: db.top("f\0g"), ValueError, "null"),
        (lambda db: db.top(run=9), profdb.NotFoundError, "9"),
        (lambda db: db.top(metric="cycles"), profdb.Error, "cycles"),
        (lambda db: db.sql("DELETE FROM run"), profdb.Error, "read"),
        (lambda db: db.top().flame_graph(), profdb.UsageError, "tree"),
        (lambda db: db.export("out", format="png"), profdb.UsageError, "use json"),
    ],
)
def test_mistakes_raise_the_librarys_message(example, ask, error, message):
    with pytest.raises(error, match=message):
        ask(example)


def test_opening_makes_no_file_and_takes_no_other_kind(tmp_path):
    path = tmp_path / "other.db"
    with pytest.raises(profdb.NotFoundError, match=r"other\.db"):
        profdb.open(path)
    assert not path.exists()
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE mine(a)")
    with pytest.raises(profdb.DatabaseError, match="not a profdb database"):
        profdb.open(path, create=True)


def test_a_result_shows_as_the_commands_table(service):
    top = service.top("handle")
    assert top.to_text() == command("top", service.path, "handle", "--wide").decode()
    assert top.to_markdown() == command("top", service.path, "handle", "--format=markdown").decode()
    assert "the first 30 of 2,000 rows" in repr(service.calls("handle"))


def test_names_stay_text(empty):
    name = '<script>alert("\x1b[31m")</script> & co'
    with empty.writer() as writer:
        writer.enter(name, 0)
        writer.leave(10)
    tree = empty.tree()
    assert next(iter(tree))["name"] == name
    assert "\x1b" not in repr(tree)
    for markup in tree._repr_html_(), tree.flame_graph()._repr_html_():
        root = ElementTree.fromstring(markup)
        assert not [element for element in root.iter() if element.tag.endswith("script")]
        assert "</script> & co" in "".join(root.itertext())
