"""locks on other builds and languages, and on more waits than are kept."""
import pytest

from explained import costs
from harness import WORKLOADS, build, profctl, query, run
from recorded import line_of
from waiting import SORTS, at, check_sort, locks, main_lock, near, record_waits, recorded_modes


@pytest.mark.parametrize("compiler, flags", [
    ("clang++", ()), ("g++", ("-O0",)), ("g++", ("-static",)),
    ("g++", ("-flto", "-fno-optimize-sibling-calls"))])
def test_each_sort_of_lock_is_found_in_other_builds(compiler, flags):
    program = build("waits.cpp", "-std=c++17", *flags, compiler=compiler)
    with recorded_modes(program, *(sort[0] for sort in SORTS)) as recording:
        for sort in SORTS:
            check_sort(recording, *sort)


@pytest.mark.parametrize("flag, name, function", [("-g0", "directory_mutex", "list_directory"),
                                                  ("-s", None, None)])
def test_a_binary_without_lines_keeps_its_figures(db, flag, name, function):
    truth = record_waits(db, build("directory_lock.cpp", flag))
    lock = main_lock(db)
    assert lock["name"] == name and lock["waited_ns"] == near(truth["waited_s"])
    assert [(line["function"], line["line"]) for line in lock["holders"]] == [(function, None)]


@pytest.mark.parametrize("sort", ["mutex", "rwlock"])
def test_rust(db, sort):
    run("/usr/bin/rustc", "-g", "-Copt-level=2", WORKLOADS / "ledger.rs")
    truth = record_waits(db, "./ledger", sort)
    lock = main_lock(db)
    assert lock["kind"] == {"mutex": "lock", "rwlock": "rwlock"}[sort]
    assert lock["name"] is None and lock["waited_ns"] == near(truth["waited_s"])
    for member, text in ("waiters", f"{sort} waits"), ("holders", f"{sort} unlocks"), (
            "meanwhile", "sleeps"):
        assert lock[member][0]["line"] == line_of("ledger.rs", f"// {text}")
    idle = {line["line"]: line["kind"] for line in locks(db)["idle"]}
    assert idle[line_of("ledger.rs", "// idles")] == "condition"
    assert "sleep_under_lock" in costs(db)


def test_a_lock_that_changes_hands_all_the_time_has_its_total(db):
    truth = record_waits(db, build("waits.cpp"), "hammer")
    lock = main_lock(db)
    assert lock["name"] == "table_mutex"
    assert lock["holders"][0]["line"] == at("hammer unlocks")
    assert lock["asleep_ns"] == 0 and "lock_contention" in costs(db)
    assert main_lock(db, "--state", "blocked")["waited_ns"] == near(truth["hammer.waited"])


def test_waits_that_are_left_out_still_count_and_have_their_holder(db):
    truth = record_waits(db, "chrt", "--fifo", 1, build("waits.cpp"), "brisk")
    lock = main_lock(db)
    assert lock["estimated"] and "about" in profctl("locks", "--db", db).stdout
    assert [line["line"] for line in lock["holders"]] == [at("brisk unlocks")]
    ((kept,),) = query(db, "SELECT count(*) FROM samples JOIN stack_frames USING (stack_id) "
                           "WHERE state = 'blocked' AND function = 'look_up'")
    assert kept < truth["brisk.turns"] / 2
    assert abs(lock["waits"] - truth["brisk.turns"]) < abs(kept - truth["brisk.turns"]) / 2
    assert lock["waited_ns"] < truth["brisk.waited"] * 1e9
