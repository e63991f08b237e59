"""What `record --off-cpu` stores, against the workload's clocks and the kernel's schedstat."""
import collections
import math
import os
import shutil
from pathlib import Path

import pytest

from harness import build, profctl, query, refusal, value
from recorded import line_of, names, ready, running, stacks, wait_until
from waiters import record_waiters

FREQUENCY = 5000
CPU = min(os.sched_getaffinity(0))


def record_on_one_cpu(db, *ways):
    return record_waiters(db, *ways, cpu=CPU, options=("--freq", FREQUENCY))


def seconds_by_state(db, where, *parameters):
    return collections.Counter(dict(query(
        db, f"SELECT state, sum(weight_ns) / 1e9 FROM samples WHERE {where} GROUP BY 1",
        *parameters)))


def waited_on(db, text):
    return value(db, "SELECT sum(wait_ns) / 1e9 FROM line_profile WHERE file GLOB '*/waiters.c'"
                 " AND line = ?", line_of("waiters.c", text))


def cpu_error(truth):
    return 4 * math.sqrt(truth.cpu / FREQUENCY)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    db = tmp_path_factory.mktemp("crowded") / "profd.db"
    return db, *record_on_one_cpu(db, "sleeper", "spinner", "spinner", "mixer", "diver")


def test_each_threads_states_add_up_to_its_life_and_agree_with_schedstat(crowded):
    db, truths, stolen = crowded
    assert len(truths) == 5
    for truth in truths:
        seconds = seconds_by_state(db, "tid = ?", truth.tid)
        assert seconds.total() == pytest.approx(truth.life, abs=0.02 * truth.life + stolen), truth
        assert seconds["runnable"] == pytest.approx(truth.runnable, abs=0.01 + stolen), truth
        assert seconds["cpu"] == pytest.approx(truth.cpu, abs=cpu_error(truth) + stolen), truth
        assert truth.name != "spinner" or seconds["runnable"] > 0.4 > seconds["blocked"]


def test_waits_have_complete_stacks_without_the_tracepoints_frames(crowded):
    db, truths, _ = crowded
    for truth in (truth for truth in truths if truth.name in ("sleeper", "diver")):
        naps = [names(stack) for stack in stacks(db, "state = 'blocked' AND tid = ?", truth.tid)
                if "sleeper" in names(stack)]
        assert len(naps) >= 2
        for chain in naps:
            assert chain[0] == "__schedule" and "clone" in chain[-1], chain
            assert chain.count("descend") == (301 if truth.name == "diver" else 0)


def test_the_views_keep_waits_apart_from_the_cpu(crowded):
    db, *_ = crowded
    seconds = seconds_by_state(db, "1")
    totals = query(db, "SELECT cpu_ns / 1e9, blocked_ns / 1e9, runnable_ns / 1e9 FROM recordings")
    assert totals == [(seconds["cpu"], seconds["blocked"], seconds["runnable"])]
    assert value(db, "SELECT sum(self_ns) / 1e9 FROM function_profile") == seconds["cpu"]
    assert waited_on(db, "long nap") > waited_on(db, "short nap") > 0.1


def test_each_switch_that_the_kernel_counts_has_its_wait(db):
    ((_, tid, switches, _, _), _), _ = record_on_one_cpu(db, "napper")
    parts = query(db, "SELECT time_ns, time_ns + weight_ns FROM samples WHERE state != 'cpu' AND"
                  " tid = ?", tid)
    waits = {start for start, _ in parts} - {end for _, end in parts}
    assert len(waits) >= 1 + switches > 2900  # a new thread begins with a wait


def test_a_storm_of_short_waits_is_thinned_without_bias(db):
    truths, stolen = record_on_one_cpu(db, "pinger", "ponger")
    for truth in (truth for truth in truths if truth.name != "pinger_parts"):
        seconds = seconds_by_state(db, "tid = ?", truth.tid)
        assert seconds.total() == pytest.approx(
            truth.life, abs=0.02 * truth.life + cpu_error(truth) + stolen)
        assert value(db, "SELECT count(*) FROM samples WHERE state = 'runnable' AND tid = ?",
                     truth.tid) < 20_000 * (truth.life + 1)
    ((_, _, _, slow, _),) = (truth for truth in truths if truth.name == "pinger_parts")
    assert waited_on(db, "// slow") == pytest.approx(slow, rel=0.05, abs=stolen)
    assert value(db, "SELECT lost_wait_ns FROM recording") == 0


def test_a_wait_that_spans_the_whole_recording_counts_for_its_length(db):
    with ready(build("stuck.c")) as stuck, running("sleep", 60):
        wait_until(lambda: all("futex" in path.read_text() for path in
                               Path(f"/proc/{stuck.pid}/task").glob("*/wchan")))
        profctl("record", "--db", db, "--off-cpu", "--pid", stuck.pid, "--duration", "0.5s")
    ((start_ns, end_ns),) = query(db, "SELECT start_ns, end_ns FROM recordings")
    waits = query(db, "SELECT pid, state, time_ns, time_ns + weight_ns FROM samples")
    assert [wait[:2] for wait in waits] == [(stuck.pid, "blocked")] * 2
    for _, _, since_ns, until_ns in waits:
        assert start_ns <= since_ns and since_ns + 0.5e9 <= until_ns <= end_ns
    chains = sorted((names(stack) for stack in stacks(db)), key=lambda chain: "main" in chain)
    assert "want_the_lock" in chains[0] and "clone" in chains[0][-1] and chains[1][-1] == "_start"
    assert value(db, "SELECT argv FROM processes") == str(build("stuck.c"))
    assert value(db, "SELECT owner_tid FROM futex WHERE expected = 2 AND owner_tid") == stuck.pid


def test_a_member_follows_new_children_in_the_daemons_namespace(host):
    host.start()
    shutil.copy(build("waiters.c"), host.folder)
    host.spawn("./waiters", "sleeper", "mixer")
    host.profctl("record", "--off-cpu", "--", "sh", "-c", "sleep 0.3; sleep 0.2; :",
                 user=host.member())
    recording = value(host.db, "SELECT max(id) FROM recordings")
    slept = query(host.db, "SELECT sum(weight_ns) / 1e9 FROM samples WHERE recording_id = ? AND"
                  " state != 'cpu' AND comm = 'sleep' GROUP BY pid ORDER BY pid", recording)
    assert len(slept) == 2 and slept[0][0] >= 0.299 and slept[1][0] >= 0.199
    assert set(query(host.db, "SELECT recording_id, comm FROM samples WHERE state != 'cpu'")) == {
        (recording, "sh"), (recording, "sleep")}


def test_each_run_of_a_repeat_has_its_waits(db):
    profctl("record", "--db", db, "--off-cpu", "--repeat", 2, "--", "sleep", 0.2)
    assert query(db, "SELECT run, sum(weight_ns) >= 0.199e9 FROM samples JOIN processes USING"
                 " (process_id) WHERE state != 'cpu' GROUP BY 1") == [(0, 1), (1, 1)]


def test_events_and_waits_do_not_mix(db):
    assert "--off-cpu measures time" in refusal(
        "record", "--db", db, "--off-cpu", "--event", "page-faults", "--", "true", status=2)
