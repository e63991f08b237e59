"""Spans of real programs, against those programs' own clocks."""
import math

import pytest

from exported import read_json
from harness import ROOT, build, printed_truth, profctl, query
from recorded import line_of
from traces import length_ns, read_trace

FREQUENCY = 5000


def record(db, program, *options):
    return printed_truth(profctl("record", "--db", db, "--off-cpu", "--freq", FREQUENCY, *options,
                                 "--", program).stdout)


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    db = tmp_path_factory.mktemp("requests") / "profd.db"
    return db, record(db, build("requests.c", "-pthread", f"-I{ROOT / 'include'}"))


def functions_inside(db, span):
    return {row["function"] for row in read_json(db, "report", "--span", span)["rows"]}


def test_a_span_between_two_lines_holds_the_wait_for_a_lock_and_its_hold(db):
    start, end = (line_of("directory_lock.cpp", f"// span {edge}") for edge in ("start", "end"))
    truth = record(db, build("directory_lock.cpp", "-pthread"), "--span",
                   f"lock=directory_lock.cpp:{start},directory_lock.cpp:{end}")
    (span,) = read_json(db, "spans")["spans"]
    assert (span["count"], span["unpaired_starts"], span["unpaired_ends"]) == (400, 0, 0)
    assert span["minimum_ns"] >= 2_000_000 and span["most_open"] == 4
    assert span["total_ns"] / 1e9 == pytest.approx(truth["waited_s"] + truth["held_s"], rel=0.05)
    inside = read_json(db, "report", "--span", "lock", "--state", "all")
    assert inside["weight_ns"] == pytest.approx(span["total_ns"], rel=0.05)
    events = read_json(db, "events")["events"]
    assert sorted((event["line"], event["kind"]) for event in events) == (
        [(start, "start")] * 400 + [(end, "end")] * 400)


def test_a_span_has_the_values_of_its_own_start_and_end(requests):
    db, _ = requests
    assert query(db, "SELECT json_extract(args, '$.id'), json_extract(end_args, '$.half')"
                 " FROM spans ORDER BY 1") == [(number, number / 2) for number in range(40)]


def test_a_span_holds_its_own_thread_s_work_and_a_phase_that_of_all(requests):
    db, truth = requests
    work = {"warm_up", "answer", "tidy", "meanwhile"}
    assert functions_inside(db, "request") & work == {"answer"}
    assert functions_inside(db, "start") & work == {"warm_up"}
    assert functions_inside(db, "serve") & work == {"answer", "tidy", "meanwhile"}
    # The timer also runs while a hypervisor has the CPU, so only the wall time bounds it above.
    error = 4 * math.sqrt(truth["cpu_s"] / FREQUENCY)
    cpu, wall = (read_json(db, "report", "--span", "request", "--state", state)["weight_ns"] / 1e9
                 for state in ("cpu", "all"))
    assert truth["cpu_s"] - error < cpu < truth["wall_s"] - 40 * 0.003 + error
    assert wall == pytest.approx(truth["wall_s"], abs=error)


def test_the_trace_has_every_span_and_wait(requests):
    db, _ = requests
    slices, about = read_trace(db)
    origin = about["origin_ns"]
    assert sorted((each.tid, origin + each.start_ns, origin + each.end_ns) for each in slices
                  if each.category == "span") == query(
        db, "SELECT tid, start_ns, end_ns FROM spans ORDER BY 1, 2")
    assert [each.name for each in slices if each.category == "phase"] == ["start", "serve"]
    assert length_ns(slices, "wait", "blocked") == pytest.approx(
        about["recordings"][0]["blocked_ns"], rel=0.001)
    assert length_ns(slices, "wait", "blocked in serve") >= 40 * 0.004 * 0.9e9
