"""A service that exports orders, with three faults for profdb to find.

    python3 examples/service.py | gzip > service.json.gz

It serves 2,000 requests, and prints their calls as trace events.
"""

import csv
import html
import io
import json
import random
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

Order = tuple[int, str, float]

PRODUCTS = {
    "en": "green tea, loose leaf, first flush",
    "de": "Schwarztee, lose, erste Ernte",
    "fr": "infusion de menthe, en vrac",
    "es": "manzanilla a granel, de temporada",
    "ja": "静岡県産の深蒸し煎茶、一番摘み、茶葉のみ、缶入り、贈答用の包装つき",
}

events: list[dict[str, object]] = []


@contextmanager
def span(name: str, **attributes: object) -> Iterator[None]:
    start = time.perf_counter_ns()
    yield
    end = time.perf_counter_ns()
    events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start / 1000,
                   "dur": (end - start) / 1000, "args": attributes})


def tax_rate(db: sqlite3.Connection, lang: str) -> float:
    with span("tax_rate", lang=lang):
        return float(db.execute("SELECT avg(rate) FROM tax WHERE lang = ?", (lang,)).fetchone()[0])


def fetch(db: sqlite3.Connection, lang: str, rows: int) -> list[Order]:
    with span("fetch"):
        return db.execute("SELECT id, ?, price FROM orders LIMIT ?",
                          (PRODUCTS[lang], rows)).fetchall()


def dedupe(orders: list[Order]) -> list[Order]:
    with span("dedupe"):
        seen: list[int] = []
        kept = []
        for order in orders:
            if order[0] not in seen:
                seen.append(order[0])
                kept.append(order)
        return kept


def escape(text: str) -> str:
    with span("escape"):
        if text.isascii():
            return text
        return "".join([c if c.isascii() else f"&#{ord(c)};" for c in text])


def render(orders: list[Order], form: str, rate: float) -> str:
    with span("render"):
        taxed = [(number, product, round(price * rate, 2)) for number, product, price in orders]
        if form == "json":
            return json.dumps(taxed)
        if form == "xml":
            return escape("".join(f"<o id='{number}' price='{price}'>{html.escape(product)}</o>"
                                  for number, product, price in taxed))
        out = io.StringIO()
        csv.writer(out, delimiter="," if form == "csv" else "\t").writerows(taxed)
        return out.getvalue()


def handle(db: sqlite3.Connection, user: int, lang: str, form: str, rows: int) -> str:
    with span("handle", user=user, lang=lang, format=form, rows=rows):
        return render(dedupe(fetch(db, lang, rows)), form, tax_rate(db, lang))


def main() -> None:
    chance = random.Random(1)
    db = sqlite3.connect(":memory:")
    db.executescript("CREATE TABLE orders(id, price); CREATE TABLE tax(lang, rate)")
    db.executemany("INSERT INTO orders VALUES (?, ?)",
                   [(number, chance.uniform(1, 90)) for number in range(1000)])
    db.executemany("INSERT INTO tax VALUES (?, ?)",
                   [(lang, chance.uniform(1, 1.25)) for lang in PRODUCTS for _ in range(300)])
    for _ in range(2000):
        handle(db, chance.randrange(40), chance.choice(list(PRODUCTS)),
               chance.choice(["json", "csv", "tsv", "xml"]), int(20 * 10 ** chance.random()))
    json.dump(events, sys.stdout, separators=(",", ":"))


if __name__ == "__main__":
    main()
