"""locks: who waited, for how long and for whom, against the programs' own clocks."""
import re

import pytest

from explained import WITHOUT_DEBUG_FILES, costs, findings
from harness import build, profctl, record, refusal
from recorded import ready
from waiting import (SORTS, at, check_sort, locks, main_lock, near, record_waits,
                     recorded_modes)

MODES = [sort[0] for sort in SORTS] + ["two_holders", "compute", "guard", "timed_out", "many",
                                       "idle", "alone", "readers", "processes", "static", "once"]


@pytest.fixture(scope="module")
def waits():
    with recorded_modes(build("waits.cpp"), *MODES) as recording:
        yield recording


@pytest.fixture(scope="module")
def stripped_waits():
    with recorded_modes(build("waits.cpp"), *MODES, wrapper=WITHOUT_DEBUG_FILES) as recording:
        yield recording


def test_the_directory_lock_has_its_name_its_waiter_and_its_sleeping_holder(db, monkeypatch):
    truth = record_waits(db, build("directory_lock.cpp"))
    lock = main_lock(db)
    assert lock["name"] == "directory_mutex" and lock["waited_ns"] == near(truth["waited_s"])
    assert [line["line"] for line in lock["waiters"]] == [14]
    (holder,) = lock["holders"]
    assert (holder["function"], holder["line"]) == ("list_directory", 20)
    assert [line["line"] for line in lock["meanwhile"] if line["state"] == "blocked"] == [16]
    assert truth["calls"] / 2 < lock["waits"] <= truth["calls"] * 1.05
    assert "sleep_under_lock" in costs(db)

    monkeypatch.setenv("COLUMNS", "80")
    text = profctl("locks", "--db", db).stdout
    assert re.search(r"directory_mutex.*cpp:14.*list_directory.*cpp:16 +usleep[^\n]*asleep", text,
                     re.DOTALL)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("sort", SORTS, ids=lambda sort: sort[0])
def test_each_sort_of_lock_is_found_with_and_without_the_symbols_of_libc(waits, stripped_waits,
                                                                         sort):
    mode, name, *rest = sort
    check_sort(waits, *sort)
    check_sort(stripped_waits, mode, None if mode == "stream" else name, *rest)


@pytest.mark.parametrize("mode, name", [("static", "use_static"), ("once", "set_up_flag")])
def test_a_queue_behind_an_initializer_is_a_wait_for_a_lock(waits, stripped_waits, mode, name):
    for recording in waits, stripped_waits:
        lock = main_lock(recording.db, "--comm", mode)
        assert (lock["kind"], lock["waits"]) == ("once", 3) and name in lock["name"]
        assert lock["waited_ns"] == near(recording.truth[f"{mode}.waited"])
        assert [line["line"] for line in lock["waiters"]] == [at(f"{mode} waits")]
        assert lock["meanwhile"][0]["line"] == at("sets up")
    assert "initializes" in findings(waits.db, "--comm", mode)["sleep_under_lock"]["remedy"]


def test_two_holders_have_their_shares_though_one_unlocks_by_a_tail_call(waits):
    lock = main_lock(waits.db, "--comm", "two_holders")
    assert [line["function"] for line in lock["waiters"]] == ["look_up"]
    holders = {line["function"]: line for line in lock["holders"]}
    assert (holders["rebuild"]["line"], holders["prune"]["line"]) == (at("rebuild unlocks"), None)
    assert holders["prune"]["tail_call"]
    for name in "rebuild", "prune":
        assert holders[name]["weight_ns"] == pytest.approx(
            waits.truth[f"two_holders.{name}"] * 1e9, abs=0.05 * lock["waited_ns"])


def test_a_standard_guard_unlocks_for_its_function(waits):
    lock = main_lock(waits.db, "--comm", "guard")
    assert lock["waiters"][0]["line"] == at("guard waits")
    assert [line["function"] for line in lock["holders"]] == ["guarded"]


@pytest.mark.parametrize("mode", ["guard", "recursive", "shared", "bare"])
def test_what_a_holder_does_outside_the_lock_is_not_held_against_it(waits, mode):
    meanwhile = main_lock(waits.db, "--comm", mode)["meanwhile"]
    assert meanwhile and at("outside any lock") not in [line["line"] for line in meanwhile]


def test_the_last_reader_to_leave_is_not_blamed_for_the_time_before_it_came(waits):
    lock = main_lock(waits.db, "--comm", "readers")
    holders = {line["function"]: line["weight_ns"] for line in lock["holders"]}
    assert lock["waited_ns"] == near(waits.truth["readers.waited"])
    assert 0 < holders["read_late"] < waits.truth["readers.late"] * 1e9 + 0.05 * lock["waited_ns"]
    assert lock["unknown_ns"] > 0


def test_a_holder_in_another_process_is_said_to_be_unknown(waits):
    lock = main_lock(waits.db, "--comm", "processes")
    assert lock["waited_ns"] == near(waits.truth["processes.waited"]) and lock["holders"] == []
    assert "(unknown)" in profctl("locks", "--db", waits.db, "--comm", "processes").stdout
    found = findings(waits.db, "--comm", "processes")
    assert "unknown" in found["lock_contention"]["evidence"] and "sleep_under_lock" not in found


def test_a_holder_that_computes_is_not_asleep(waits):
    lock = main_lock(waits.db, "--comm", "compute")
    running = [line for line in lock["meanwhile"] if line["state"] == "cpu"]
    assert running[0]["line"] == at("compute runs") and lock["asleep_ns"] == 0


def test_a_wait_that_times_out_has_the_mutex_own_word_for_its_holder(waits):
    lock = main_lock(waits.db, "--comm", "timed_out")
    assert lock["waited_ns"] == near(waits.truth["timed_out.waited"])
    assert [line["function"] for line in lock["holders"] if line["tid"]][0] == "hold_timed"


def test_many_locks_of_one_line_are_one_entry(waits):
    lock = main_lock(waits.db, "--comm", "many")
    assert lock["name"] is None and 20 < lock["count"] <= 40
    assert lock["waited_ns"] == near(waits.truth["many.waited"])


def test_idle_threads_wait_for_no_lock(waits, stripped_waits):
    for recording in waits, stripped_waits:
        document = locks(recording.db, "--comm", "idle")
        assert all(lock["kind"] == "libc_lock" for lock in document["locks"])
        kinds = {line["kind"]: line["line"] for line in document["idle"]}
        assert {"futex", "barrier", "join"} <= set(kinds)
        assert kinds["condition"] == at("idle on a condition")
    assert "no thread waited" in profctl("locks", "--db", waits.db, "--comm", "alone").stdout


@pytest.mark.parametrize("options", [("--focus", "look_up"), ("--exclude", "rebuild"),
                                     ("--charge", "libc.so.6")])
def test_a_filter_picks_the_waiters_and_hides_no_holder(waits, options):
    whole = main_lock(waits.db, "--comm", "two_holders")
    picked = main_lock(waits.db, "--comm", "two_holders", *options)
    for member in "holders", "meanwhile":
        assert sum(line["weight_ns"] for line in picked[member]) == pytest.approx(
            sum(line["weight_ns"] for line in whole[member]), rel=0.05)
    assert picked["kind"] == "mutex" and picked["holders"][0]["function"] in ("rebuild", "prune")


def test_the_states_of_a_wait_add_up(waits):
    blocked, runnable, whole = (locks(waits.db, *options)["waited_ns"] for options in
                                (("--state", "blocked"), ("--state", "runnable"), ()))
    assert blocked and runnable and blocked + runnable == whole


def test_a_stuck_process_shows_its_deadlock_and_who_keeps_a_lock(db):
    with ready(build("waits.cpp"), "stay_stuck") as process:
        pid = int(float(process.first_line.split()[1]))
        profctl("record", "--db", db, "--off-cpu", "--duration", "300ms", "--pid", pid)
    document = locks(db)
    (circle,) = document["deadlocks"]
    assert {(link["lock"]["name"], link["line"]) for link in circle} == {
        ("left_mutex", at("deadlocks")), ("right_mutex", at("deadlocks"))}
    kept = {lock["name"]: lock for lock in document["locks"]}["table_mutex"]
    assert [(line["function"], line["unlocked"]) for line in kept["holders"]] == [
        ("keep_forever", False)]
    assert kept["meanwhile"][0]["line"] == at("keeps it")
    assert "Deadlock" in profctl("locks", "--db", db).stdout and "deadlock" in costs(db)


def test_contention_is_no_deadlock(waits):
    assert locks(waits.db)["deadlocks"] == []


def test_a_recording_without_waits_is_refused(db):
    record(db, "true")
    assert "--off-cpu" in refusal("locks", "--db", db)
    assert "--state" in refusal("locks", "--db", db, "--state", "cpu", status=2)
