"""The ways of installing, tried outside the checkout on a Python 3.10 that has no other package."""

import os
import subprocess
import sys
from pathlib import Path

from conftest import EXAMPLE, ROOT

PROGRAM = """
import sys, profdb
assert sys.version_info[:2] == (3, 10)
with profdb.open("new.pdb", create=True) as db:
    db.import_files(sys.argv[1])
    top = db.top("f")
print(top)
try:
    top.to_pandas()
except ImportError as error:
    print(error)
"""


def check_installation(folder, python, *source):
    pip = [python, "-m", "pip", "install", "--no-index", "--target", "installed"]
    subprocess.run([*pip, *source], cwd=folder, check=True)
    assert (folder / "installed/profdb/py.typed").exists()
    shown = subprocess.check_output(
        [os.environ["PROFDB_TEST_BARE_PYTHON"], "-c", PROGRAM, EXAMPLE],
        cwd=folder,
        env={"PYTHONPATH": "installed"},
    )
    table = subprocess.check_output(["installed/bin/profdb", "top", "new.pdb", "f"], cwd=folder)
    assert b"70 ns" in table
    assert shown == table + b"to_pandas needs pandas and pyarrow; install both\n"


def test_the_wheel_of_a_later_python(tmp_path):
    (wheel,) = Path(os.environ["PROFDB_TEST_WHEELS"]).glob("*.whl")
    assert "-cp310-abi3-" in wheel.name
    check_installation(tmp_path, os.environ["PROFDB_TEST_BARE_PYTHON"], wheel)


def test_the_latest_commit_from_git(tmp_path):
    check_installation(tmp_path, sys.executable, "--no-build-isolation", f"git+{ROOT.as_uri()}")
