"""Stores of every released format open whole, and the documented queries work on them."""
import re

import pytest

from exported import documented_answers, restore
from harness import ROOT, profctl, query, refusal, run

DUMPS = sorted((ROOT / "tests" / "fixtures").glob("store_format_*.sql"))
MS = 1_000_000


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.stem)
def old_store(request, db):
    """Each dump says at its top what it holds. Opening it for writing upgrades it."""
    run("sqlite3", "-bail", db, input=request.param.read_text())
    profctl("vacuum", "--db", db)
    return db


def test_a_reader_answers_from_an_older_format_and_leaves_it_as_it_was(db):
    before = restore(1, db).read_bytes()
    questions = [("list",), ("report", "--by", "line"), ("export", "--format", "perfetto"),
                 ("sql", "SELECT count(*), (SELECT count(*) FROM spans) FROM samples")]
    answers = [profctl(*question, "--db", db).stdout for question in questions]
    assert db.read_bytes() == before and query(db, "PRAGMA user_version") == [(1,)]
    profctl("vacuum", "--db", db)
    assert query(db, "PRAGMA user_version") > [(1,)]
    assert answers == [profctl(*question, "--db", db).stdout for question in questions]


def test_an_old_store_opens_whole(old_store):
    rows = query(old_store, "SELECT id, name, kind, samples, truncated, status FROM recordings")
    assert rows == [
        (1, "baseline", "record", 10, 1, "finished"), (2, None, "continuous", 10, 1, "finished")]
    for recording in (1, 2):
        assert query(old_store, "SELECT function, self_ns, own_ns, total_ns FROM function_profile"
                     " WHERE recording_id = ? ORDER BY 1", recording) == [
            ("[truncated]", 0, 0, 10 * MS), ("load", 0, 60 * MS, 60 * MS), ("main", 0, 0, 90 * MS),
            ("max", 20 * MS, 0, 20 * MS), ("memcpy", 70 * MS, 0, 70 * MS),
            ("tiny", 10 * MS, 30 * MS, 30 * MS)]
        report = profctl("report", "--db", old_store, "--recording", recording, "--by", "function")
        assert re.search(r"70(\.0)?%.*memcpy", report.stdout), report.stdout


def test_the_documented_queries_give_their_answers_in_the_stock_shell(old_store):
    assert documented_answers(old_store)[:10] == [
        ["/src/app.c|12|60.0", "/src/app.c|4|20.0"],
        ["tiny|100"],
        ["load|60.0", "[truncated]|10.0"],
        ["load|60.0", "tiny|30.0"],
        ["/lib/libc.so.6|70.0", "/bin/app|30.0"],
        ["42|42|app|100.0"],
        ["0.0|0.9", "0.1|0.1"],
        ["app.service|memcpy|70.0", "app.service|max|20.0", "app.service|tiny|10.0"],
        ["load|60.0|60.0", "tiny|30.0|30.0"],
        ["10|0|90.0|/lib/libc.so.6"],
    ]


def test_the_documented_queries_on_waits_and_probes_give_their_answers(db):
    profctl("vacuum", "--db", restore(3, db))
    assert documented_answers(db)[10:] == [
        ["43|worker|30.0|5.0"],
        ["/src/app.c|11|30.0"],
        ["tiny|3000|10000|0"],
        ["main|30|3000"],
        ['42|60.0|4096|{"status":0}', '43|42.0|512|{"status":-1}'],
        ["cpu|memcpy|60.0"],
        ["7|2"],
        ["miss|5|2"],
    ]


def test_missing_events_give_no_report(db):
    run("sqlite3", restore(3, db), "UPDATE event_block SET entries = json_remove(entries, '$[0]')")
    assert "is damaged" in refusal("spans", "--db", db)


WINDOW = ["--since", "2024-10-04T03:00:00Z", "--until", "2024-10-04T03:00:30Z"]


@pytest.mark.parametrize("selection", [["--recording", 1], WINDOW], ids=["record", "window"])
@pytest.mark.parametrize("damage", [
    "UPDATE block SET entries = substr(entries, 1, 10) || ']}'",
    "UPDATE block SET stack_limit = 7",
    "DELETE FROM stack WHERE key % 4 = 1",
    "DELETE FROM stack WHERE key % 4 = 0",
])
def test_missing_samples_or_stacks_give_no_report(old_store, damage, selection):
    run("sqlite3", old_store, "UPDATE recording SET end_ns = end_ns + 60e9", damage)
    assert "is damaged" in refusal("report", "--db", old_store, *selection)


def test_ids_out_of_range_read_as_unknown(old_store):
    run("sqlite3", old_store, "UPDATE recording SET end_ns = end_ns + 60e9",
        """UPDATE block SET entries = replace(entries, '"1"', '"18446744073709551416"')""",
        "UPDATE location SET module = -60 - id, file = -120 - id")
    report = profctl("report", "--db", old_store, "--by", "function", *WINDOW)
    assert re.search(r"70(\.0)?%.*memcpy", report.stdout), report.stdout
