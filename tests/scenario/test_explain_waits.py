"""explain's findings about waiting, each on a program that must raise it and one that must not.

Other load makes any thread wait for a CPU, so only the tests of that finding mind it.
"""
import pytest

from explained import costs, explain, findings
from harness import build, profctl, record
from waiting import at, main_lock, record_waits, recorded_modes

# The mode that waits, its finding, its line, and the mode that must not raise it.
PAIRS = [
    ("compute", "lock_contention", "look_up waits", "alone"),
    ("two_holders", "sleep_under_lock", "rebuild sleeps", "compute"),
    ("fetch", "sleep_under_lock", "fetch reads", "alone"),
    ("slow_answer", "io_wait", "reads the answer", "idle"),
    ("slow_reader", "io_wait", "writes to the peer", "small_writes"),
]
MODES = sorted({mode for slow, _, _, sound in PAIRS for mode in (slow, sound)} | {"allocate"})
WAITS = {"lock_contention", "sleep_under_lock", "deadlock", "io_wait", "too_few_cpus"}


@pytest.fixture(scope="module")
def waits():
    with recorded_modes(build("waits.cpp"), *MODES) as recording:
        yield recording


@pytest.mark.parametrize("slow, kind, line, sound", PAIRS)
def test_a_wait_is_found_with_its_line_and_its_twin_is_spared(waits, slow, kind, line, sound):
    found = findings(waits.db, "--comm", slow)[kind]
    assert at(line) in [place["line"] for place in found["places"]]
    assert kind not in findings(waits.db, "--comm", sound)


def test_io_under_a_lock_is_told_from_sleep(waits):
    for mode, word in ("fetch", "I/O"), ("two_holders", "Sleeping"):
        title = findings(waits.db, "--comm", mode)["sleep_under_lock"]["title"]
        assert word in title and "table_mutex" in title


def test_idle_workers_raise_nothing(waits):
    assert set(costs(waits.db, "--comm", "idle")) & WAITS <= {"too_few_cpus"}


def test_no_waiting_is_in_two_costs(waits):
    found = findings(waits.db, "--comm", "two_holders")
    on_lock = [found[kind] for kind in ("lock_contention", "sleep_under_lock") if kind in found]
    waited_ns = main_lock(waits.db, "--comm", "two_holders")["waited_ns"]
    assert 0.75 * waited_ns < sum(finding["weight_ns"] for finding in on_lock) <= waited_ns

    found = [finding for finding in explain(waits.db)["findings"] if not finding["caveat"]]
    weights = [finding["weight_ns"] for finding in found]
    assert weights == sorted(weights, reverse=True) and sum(weights) <= found[0]["whole_ns"]


def test_idle_threads_neither_hide_nor_swell_a_cost_on_the_cpu(waits):
    found = findings(waits.db, "--comm", "allocate")
    on_cpu = findings(waits.db, "--comm", "allocate", "--state", "cpu")
    assert found["allocation"]["weight_ns"] == on_cpu["allocation"]["weight_ns"]
    assert "system_calls" not in found and "locking" not in found


def test_a_state_keeps_only_its_own_findings(waits):
    assert not set(costs(waits.db, "--state", "cpu")) & WAITS
    blocked = set(costs(waits.db, "--state", "blocked"))
    assert "sleep_under_lock" in blocked and blocked <= WAITS - {"too_few_cpus"}


def test_syncing_waits_for_the_disk_and_sleeping_does_not(db):
    record_waits(db, build("waits.cpp"), "sync", "no_sync", cwd="/var/tmp")
    found = findings(db, "--comm", "sync", "--state", "blocked")["io_wait"]
    assert "disk" in found["title"] and found["places"][0]["line"] == at("syncs")
    assert "io_wait" not in findings(db, "--comm", "no_sync", "--focus", "usleep")


def test_too_few_cpus_has_the_time_that_the_kernel_counts(db):
    truth = record_waits(db, build("waits.cpp"), "crowd")
    found = findings(db, "--comm", "crowd")["too_few_cpus"]
    assert found["weight_ns"] == pytest.approx(truth["crowd.waited"] * 1e9, rel=0.15)
    assert at("crowds") in [place["line"] for place in found["places"]]

    record_waits(db, "chrt", "--fifo", 1, build("waits.cpp"), "no_crowd")
    assert not {"too_few_cpus", "cpu_wait"} & set(findings(db, "--comm", "no_crowd"))


def test_a_program_that_mostly_sleeps_is_not_told_to_get_more_cpus(db):
    record_waits(db, build("waits.cpp"), "brief_crowd")
    found = findings(db)
    assert "too_few_cpus" not in found and "other load" in found["cpu_wait"]["remedy"]


def test_a_recording_that_missed_its_waits_points_to_off_cpu(db):
    record(db, "sleep", 0.4, freq=10)
    assert "--off-cpu" in findings(db)["mostly_off_cpu"]["remedy"]
    assert "--off-cpu" in profctl("explain", "--db", db).stdout

    record_waits(db, "sleep", 0.4)
    assert "mostly_off_cpu" not in findings(db)
    record(db, "chrt", "--fifo", 1, build("waits.cpp"), "allocate")
    assert "mostly_off_cpu" not in findings(db)
