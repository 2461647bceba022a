"""Importing, writing, exporting and deleting."""

import gzip
import shutil

import pytest
from conftest import EXAMPLE, ROOT, command

import profdb


def test_files_become_one_named_run(empty, tmp_path):
    paths = [tmp_path / "a.folded", tmp_path / "é.folded"]
    for path in paths:
        path.write_text("main;f 2\n")
    assert empty.import_files(paths, name="both", labels={"build": 7}) == 1
    (run,) = empty.runs()
    assert (run["name"], run["labels"]) == ("both", {"build": "7"})
    assert empty.top(run="build=7").total == 4


def test_a_repair_warns_or_refuses(empty):
    cut_off = ROOT / "tests/data/chrome/bazel-unclosed.json"
    with pytest.raises(profdb.InputError, match="bazel-unclosed"):
        empty.import_files(ROOT / "tests/data/chrome/pytorch-overlap.json", cut_off, strict=True)
    assert not empty.runs()
    with pytest.warns(profdb.RepairWarning, match="2 x stray comma") as warnings:
        empty.import_files(ROOT / "tests/data/chrome/json-stray-comma.json")
    assert warnings[0].filename == __file__


def test_a_failed_import_changes_nothing(example, tmp_path):
    before = example.path.read_bytes()
    with pytest.raises(profdb.Error, match=r"missing\.json"):
        example.import_files(EXAMPLE, tmp_path / "missing.json")
    assert example.path.read_bytes() == before


def test_the_writer_keeps_types_and_threads(empty):
    with empty.writer(name="mine") as writer:
        writer.name_thread("worker", thread=7)
        writer.enter("f", 10, thread=7, file="f.c", line=3, library="app")
        writer.set({"big": 2**62 + 1, "real": 0.5, "text": "é", "flag": True}, thread=7)
        writer.leave(25, thread=7)
    (call,) = empty.calls(run=writer.run, thread="worker")
    assert (call["name"], call["file"], call["line"], call["duration"]) == ("f", "f.c", 3, 15)
    assert call["attrs"] == {"big": 2**62 + 1, "real": 0.5, "text": "é", "flag": "true"}


def test_an_exception_discards_the_writers_run(empty):
    with pytest.raises(ZeroDivisionError), empty.writer() as writer:
        writer.enter("f", 0)
        writer.leave(1 // 0)
    assert not empty.runs()
    with pytest.raises(profdb.UsageError, match="closed"):
        writer.enter("f", 1)


def test_the_writer_refuses_what_it_cannot_store(empty):
    with empty.writer() as writer:
        writer.enter("f", 0)
        with pytest.raises(OverflowError):
            writer.set({"n": 2**63})
        with pytest.raises(TypeError, match="the attribute 'n'"):
            writer.set({"n": [1]})
        writer.leave(1)
    assert [call["attrs"] for call in empty.calls()] == [None]


@pytest.mark.parametrize("format", ["json", "callgrind", "folded", "chrome", "csv", "dot", "svg"])
def test_an_export_is_that_of_the_command(example, tmp_path, format):
    example.export(tmp_path / "out", "f", format=format, hide="h")
    expected = command("export", example.path, "f", "--as", format, "--hide", "h", "-o", "-")
    assert (tmp_path / "out").read_bytes() == expected


def test_pprof_and_the_report_are_exported_too(example, tmp_path):
    example.export(tmp_path / "out.pb.gz", format="pprof")
    assert b"main" in gzip.decompress((tmp_path / "out.pb.gz").read_bytes())
    example.export(tmp_path / "out.html", format="html", base=1)
    assert (tmp_path / "out.html").read_text().lower().startswith("<!doctype html>")


def test_deleting_is_all_or_nothing(example):
    example.import_files(EXAMPLE)
    with pytest.raises(profdb.NotFoundError):
        example.delete(1, 9)
    example.delete(2)
    assert [run["id"] for run in example.runs()] == [1]
    example.check()


def test_a_file_of_the_first_format_opens_and_upgrades(tmp_path):
    with profdb.open(shutil.copy(ROOT / "tests/data/format/version1.pdb", tmp_path)) as db:
        before = list(db.calls(run=1))
        assert before
        assert db.upgrade()
        assert not db.upgrade()
        assert list(db.calls(run=1)) == before
