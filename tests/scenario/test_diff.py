"""diff, on a program that was edited, moved, renamed and rebuilt between its recordings."""
import shutil
import types

import pytest

import harness
from explained import diff
from harness import WORKLOADS, profctl, refusal, run

# Each line takes the CPU time that it names, however busy the machine is.
OLD = """#include "burn.h"
FRAME void steady(void)
{
    BURN(0.05);
    BURN(0.03);
}
FRAME void grows(void)
{
    BURN(0.1);
}
int main(void) { CALL(steady()); CALL(grows()); }
"""
NEW = (OLD.replace("BURN(0.1)", "BURN(0.12)").replace("FRAME", "\n\nFRAME")
       .replace("    BURN(0.05)", "    BURN(0.01);\n\tBURN(0.05)").replace("    BURN(0.03);\n", "")
       .replace("BURN(0.05);\n", "BURN(0.05);\n    BURN(0.02);\n"))
MS = 1_000_000


@pytest.fixture(scope="module")
def shared():
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        db = folder / "profd.db"
        for name, source, freq in (("old", OLD, 5000), ("new", NEW, 8000)):
            home = folder / name
            home.mkdir()
            (home / f"{name}.c").write_text(source)
            run("gcc", "-O2", "-g", "-I", WORKLOADS, "-o", name, f"{name}.c", cwd=home)
            for label, runs in ((name, 6), (f"{name}-once", 1)):
                profctl("record", "--db", db, "--name", label, "--freq", freq, "--repeat", runs,
                        "--", home / name)
            shutil.rmtree(home)
        yield types.SimpleNamespace(db=db, cache=folder / "cache")


@pytest.fixture
def pair(shared, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared.cache))
    return shared.db


def test_a_function_that_became_a_fifth_slower_comes_first(pair):
    document = diff(pair, "old", "new")
    first = document["rows"][0]
    assert (document["noise"], first["name"], first["significant"]) == ("runs", "grows", True)
    assert first["change_ns"] == pytest.approx(20 * MS, abs=8 * MS)
    assert sum(row["old_ns"] for row in document["rows"]) == pytest.approx(
        document["total"]["old_ns"])


def line_pairs(db):
    rows = diff(db, "old", "new", "--by", "line")["rows"]
    return {tuple(row[side] and row[side]["line"] for side in ("old", "new")) for row in rows
            if row["name"] in ("steady", "grows") and max(row["old_ns"], row["new_ns"]) > 5 * MS}


def test_lines_are_matched_by_their_text_and_edited_ones_by_their_place(pair):
    assert line_pairs(pair) == {(4, 7), (9, 14), (5, None), (None, 6), (None, 8)}


def test_without_sources_lines_are_matched_by_their_place_in_the_function(pair, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/nonexistent")
    assert line_pairs(pair) == {(4, 6), (5, 7), (None, 8), (9, 14)}


def test_single_runs_know_only_the_sampling_error(pair, monkeypatch):
    assert diff(pair, "old-once", "new-once")["noise"] == "sampling"
    assert "only the sampling error" in profctl("diff", "--db", pair, "old-once", "new-once").stdout
    assert "sampling error" not in profctl("diff", "--db", pair, "old", "new").stdout
    monkeypatch.setenv("COLUMNS", "80")
    lines = profctl("diff", "--db", pair, "--by", "line", "old-once", "new").stdout.splitlines()
    assert max(map(len, lines)) <= 80


def test_only_a_slowdown_above_the_limit_fails(pair):
    failure = profctl("diff", "--db", pair, "--fail-above", 10, "old", "new", status=1)
    assert "grows" in failure.stderr and "grows" in failure.stdout
    assert diff(pair, "--fail-above", "10%", "old", "new", status=1)["rows"][0]["over_limit"]
    profctl("diff", "--db", pair, "--fail-above", 40, "old", "new")
    profctl("diff", "--db", pair, "--fail-above", 10, "new", "old")


def test_the_limit_is_on_functions_whatever_the_rows_are(pair):
    # Lines of steady() come and go, and its time stays.
    profctl("diff", "--db", pair, "--by", "line", "--fail-above", 40, "new", "old")
    failure = profctl("diff", "--db", pair, "--by", "line", "--fail-above", 10, "old", "new",
                      status=1)
    assert "grows grew" in failure.stderr


def test_what_is_focused_on_may_be_gone_or_new(pair):
    assert "(gone)" in profctl("diff", "--db", pair, "--focus", "old.c", "old", "new").stdout
    total = diff(pair, "--focus", "new.c", "old", "new")["total"]
    assert (total["old_ns"], total["new_ns"]) == (0, pytest.approx(200 * MS, rel=0.1))


@pytest.mark.parametrize("arguments, status, words", [
    (["old", "old"], 1, "both recording 1"),
    (["old", "nwe"], 1, "nwe"),
    (["old", "new", "--comm", "old"], 1, "--comm"),
    (["old", "new", "--focus", "old.c:4"], 2, "another line in each build"),
    (["old", "new", "--focus", "nowhere"], 1, "nowhere"),
    (["old", "new", "--by", "file"], 2, "function or line"),
    (["old", "new", "--since", "-1h"], 2, "OLD and NEW"),
    (["old", "new", "--limit", "0x10"], 2, "not a number of rows"),
    (["old", "new", "--fail-above", "nan"], 2, "not a percentage"),
    (["old", "new", "--fail-above", "-5"], 2, "not a percentage"),
])
def test_a_wrong_call_is_refused(pair, arguments, status, words):
    assert words in refusal("diff", "--db", pair, *arguments, status=status)


def test_different_events_are_refused(db):
    for event in ("cpu-clock", "page-faults"):
        profctl("record", "--db", db, "--event", event, "--", harness.build("slips.cpp"),
                "touch_fresh")
    assert "same --event" in refusal("diff", "--db", db, 1, 2)
    assert "counts page faults" in profctl("explain", "--db", db).stdout
