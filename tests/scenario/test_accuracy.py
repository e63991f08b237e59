"""The totals agree with the kernel's clocks, and stacks are complete on real programs."""
import bisect
import re
import subprocess

import pytest

from harness import ROOT, build, profctl, query, record, value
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


@pytest.mark.parametrize("freq", [1000, 10000])
def test_a_thousand_commands_of_a_millisecond_are_accounted_for(db, freq):
    script = f"for i in $(seq 1000); do {build('burn.c')} 0.001; done >/dev/null; times"
    output = record(db, "bash", "-c", script, freq=freq).stdout
    truth = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", output))
    assert truth > 1
    assert value(db, "SELECT sum(weight_ns) / 1e9 FROM samples") == pytest.approx(truth, rel=0.05)


def test_what_inherited_timers_miss_is_told(db):
    script = f"echo; while :; do {build('burn.c')} 0.001 >/dev/null; done"
    with ready("bash", "-c", script) as target:
        said = profctl("record", "--db", db, "--pid", target.pid, "--freq", 200,
                       "--duration", "2s").stderr
    assert value(db, "SELECT 1.0 * cpu_ns / kernel_cpu_ns FROM recordings") < 0.8
    assert "kernel counted" in said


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
