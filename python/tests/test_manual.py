"""The examples of the manual give the output that it shows."""

import doctest
import re
import shutil

import pytest
from conftest import ROOT, SERVICE

import profdb


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")


def check_page(name, **names):
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)
    examples = "".join(blocks).replace("\n\n", "\n<BLANKLINE>\n")
    page = doctest.DocTestParser().get_doctest(examples, names, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(page)
    assert attempted
    assert not failed


def test_the_page_on_python():
    check_page("python.md")


def test_the_page_on_spark(spark, tmp_path):
    (tmp_path / "profiles").mkdir()
    with profdb.open("profiles/a.pdb", create=True) as db:
        db.import_files(SERVICE)
    for name in "bc":
        shutil.copy(db.path, f"profiles/{name}.pdb")
    check_page("spark.md", spark=spark)
