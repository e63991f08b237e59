"""The totals agree with the kernel's clocks, and stacks are complete on real programs."""
import bisect
import os
import re
import subprocess

import pytest

from harness import ROOT, build, profctl, query, record, run, value
from recorded import complete_share, lockstep_error, ready


def cpu_at(log, instant):
    after = bisect.bisect(log, (instant,))
    (wall, cpu), (next_wall, next_cpu) = log[after - 1:after + 1]
    return cpu + (next_cpu - cpu) * (instant - wall) / (next_wall - wall)


@pytest.mark.parametrize("arguments", [[], ["churn"]], ids=["two threads", "new threads"])
def test_a_running_process_gives_the_rate_and_the_kernels_cpu_time(db, arguments):
    with ready(build("busy_threads.c"), *arguments, stdin=subprocess.PIPE) as target:
        profctl("record", "--db", db, "--pid", target.pid, "--freq", 10000, "--duration", "3s")
        ((start, end),) = query(db, "SELECT start_ns / 1e9, end_ns / 1e9 FROM recordings")
        log = [tuple(map(float, target.first_line.split()))]
        while log[-1][0] <= end:
            log.append(tuple(map(float, target.stdout.readline().split())))

    truth = cpu_at(log, end) - cpu_at(log, start)
    ((count, seconds),) = query(db, "SELECT sum(count), sum(weight_ns) / 1e9 FROM samples")
    assert count / truth == pytest.approx(10000, rel=0.05)
    assert seconds == pytest.approx(truth, rel=0.03)
    assert complete_share(db) >= 0.999


def thousand_commands(db, freq, *launcher):
    """The sampled time over the shell's own count."""
    script = f"for i in $(seq 1000); do {build('burn.c')} 0.001; done >/dev/null; times"
    output = record(db, *launcher, "bash", "-c", script, freq=freq).stdout
    truth = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", output))
    assert truth > 1
    return value(db, "SELECT sum(weight_ns) / 1e9 FROM samples") / truth


def test_a_thousand_commands_of_a_millisecond_are_accounted_for(db):
    assert thousand_commands(db, 10000) == pytest.approx(1, rel=0.05)


def test_commands_as_short_as_a_period_are_accounted_for(db):
    """A virtual CPU that wakes for each command adds the host's delays, and one that stays busy
    does not. See docs/recording.md."""
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    assert thousand_commands(db, 1000, *one_cpu) == pytest.approx(1, rel=0.05)
    db.unlink()
    assert thousand_commands(db, 1000) >= 0.95


def test_samples_beyond_the_kernels_count_are_told(db):
    record(db, "true")
    run("sqlite3", db, """CREATE TRIGGER halve AFTER UPDATE OF kernel_cpu_ns ON recording
        BEGIN UPDATE recording SET kernel_cpu_ns = new.kernel_cpu_ns / 2 WHERE id = new.id; END""")
    said = " ".join(record(db, build("burn.c"), 0.2).stderr.split())
    assert re.search(r"add up to \d+ ms more than the 1\d\d ms CPU that the kernel counted", said)


def test_what_inherited_timers_miss_is_told(db):
    script = f"echo; while :; do {build('burn.c')} 0.001 >/dev/null; done"
    with ready("bash", "-c", script) as target:
        said = profctl("record", "--db", db, "--pid", target.pid, "--freq", 200,
                       "--duration", "2s").stderr
    assert value(db, "SELECT 1.0 * cpu_ns / kernel_cpu_ns FROM recordings") < 0.8
    assert "The samples cover only" in said


def test_work_on_the_timers_beat_is_split_right(db):
    assert lockstep_error(db) <= 0.03


REAL_PROGRAMS = {
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", f".read {ROOT}/bench/workload.sql"],
    "python3": ["/usr/bin/python3", "-c", "import decimal, json, sqlite3, ssl\n"
                "print(sum(len(json.dumps({'a': i})) for i in range(300000)))"],
    "g++": ["g++", "-O2", "-c", "-o", "/dev/null", ROOT / "examples/word_count.cpp"],
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs_have_complete_stacks_from_their_start(db, name):
    record(db, *REAL_PROGRAMS[name])
    assert complete_share(db) >= 0.999
    # The store's word for it, checked: the outermost frame is an entry point of a binary.
    outermost = query(db, """
        SELECT module, address, function FROM
            (SELECT *, max(depth) FROM stack_frames
             WHERE stack_id IN (SELECT stack_id FROM samples) GROUP BY stack_id)
        WHERE module NOT IN ('[kernel]') GROUP BY 1, 2""")
    assert outermost
    for module, address, function in outermost:
        with open(module, "rb") as binary:
            entry = int.from_bytes(binary.read(32)[24:], "little")
        assert 0 <= address - entry < 128 or "clone" in function, (module, address, function)
