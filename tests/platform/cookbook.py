#!/usr/bin/env python3
"""Runs the queries of docs/cookbook.md in the stock sqlite3 shell, and compares them with the
page's tables and with the reports that it names. Usage: cookbook.py PROFDB
"""
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")


def recipes():
    """Yields each section's title, query, table and, if it names one, report."""
    for section in PAGE.split("\n## ")[1:]:
        (sql,) = re.findall(r"```sql\n(.*?)```", section, re.S)
        report = re.search(r"As a report: `profdb (.*?)`", section, re.S)
        yield section.partition("\n")[0], sql, cells(section), report and shlex.split(report[1])


def cells(text):
    rows = [line for line in text.splitlines() if re.match(r"\|(?! ?-+ ?\|)", line)]
    return [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in rows]


def run(*words, folder=None):
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE,
                          encoding="utf-8").stdout


def ask(db, sql, mode):
    return run("sqlite3", "-init", "/dev/null", "-readonly", mode, db,
               "PRAGMA trusted_schema = OFF", sql)


def check(profdb):
    with tempfile.TemporaryDirectory() as folder:
        db = f"{folder}/shop.pdb"
        for path in re.findall(r"^    profdb import shop.pdb (\S+)$", PAGE, re.M):
            run(profdb, "import", db, ROOT / path)
        assert len(list(recipes())) == PAGE.count("```sql") > 0
        for title, sql, table, report in recipes():
            answer = ask(db, sql, "-markdown")
            assert len(table) > 1 and cells(answer) == table, f"{title} gives\n{answer}"
            if not report:
                continue
            reported = json.loads(run(profdb, *report, "--format=json", folder=folder))["rows"]
            for row in json.loads(ask(db, sql, "-json")):
                assert any(row.items() <= other.items() for other in reported), \
                    f"{title}: the report has no row {row}"


if __name__ == "__main__":
    check(sys.argv[1])
