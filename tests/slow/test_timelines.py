"""profctl timeline with spans, phases, marks and waits, and on the always-on profile."""
import json
import re

import pytest

from harness import build, printed_truth, profctl, query, value


def timeline(db, *options):
    return json.loads(profctl("timeline", "--db", db, "--json", *options).stdout)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    db = tmp_path_factory.mktemp("stages") / "profd.db"
    output = profctl("record", "--db", db, "--off-cpu", "--", "chrt", "--fifo", 1,
                     build("stages.c")).stdout
    return db, printed_truth(output)


def test_a_span_has_the_programs_own_total_count_and_maximum(stages):
    db, truth = stages
    (span,) = timeline(db, "--by", "span")["spans"]
    assert span["count"] == sum(span["bins"]["executions"]) == 40
    assert span["total_ns"] == sum(span["bins"]["open_ns"])
    assert span["total_ns"] / 1e9 == pytest.approx(truth["total"], rel=0.05)
    assert span["max_ns"] / 1e9 == pytest.approx(truth["longest"], rel=0.05)
    inside_ns = span["cpu_ns"] + span["blocked_ns"] + span["runnable_ns"]
    assert inside_ns / 1e9 == pytest.approx(truth["total"], rel=0.05)
    assert re.search(r"(?m)^<request> .* 40 +\d+ ms$", profctl("timeline", "--db", db).stdout)


def test_phases_follow_each_other_and_a_mark_lies_between_them(stages):
    db, truth = stages
    document = timeline(db)
    (loading, serving), (mark,) = document["phases"], document["marks"]
    assert (loading["name"], serving["name"], mark["name"]) == ("loading", "serving", "ready")
    assert loading["total_ns"] / 1e9 == pytest.approx(truth["loading"], rel=0.05)
    assert loading["end_ns"] == serving["start_ns"]
    assert loading["utilization"] > serving["utilization"]
    marked = document["bins"][mark["bins"]["executions"].index(1)]
    assert marked["start_ns"] <= value(
        db, "SELECT time_ns FROM events WHERE name = 'ready'") < marked["end_ns"]
    rows = {line.split()[0]: line for line in profctl("timeline", "--db", db).stdout.splitlines()
            if line}
    for column in rows["loading"].rindex("━"), rows["serving"].index("━"):
        assert rows["ready"].index("▲") == pytest.approx(column, abs=2)


def test_a_threads_row_has_its_time_in_each_state(stages):
    db, _ = stages
    rows = timeline(db, "--by", "thread")["threads"]
    for state in "cpu", "blocked", "runnable":
        for tid, weight_ns in query(
                db, "SELECT tid, sum(weight_ns) FROM samples WHERE state = ? GROUP BY 1", state):
            assert weight_ns == sum(sum(row["bins"][f"{state}_ns"]) for row in rows
                                    if row["tid"] == tid)


def test_a_probed_function_has_its_calls_and_its_longest(db):
    profctl("record", "--db", db, "--count", "assemble", "--span", "solving=solve", "--",
            build("phases.c"))
    document = timeline(db)
    assert {row["name"]: row["calls"] for row in document["functions"]}["assemble"] == 100
    (span,) = document["spans"]
    assert span["count"] == 100 and 5e6 <= span["max_ns"] <= span["total_ns"] - 99 * 5e6


def test_the_always_on_profile_is_drawn_by_process_and_by_the_clock(host):
    host.start()
    burner = host.spawn(build("burn.c"), 2)
    burner.wait()
    host.await_flush()
    document = json.loads(host.profctl("timeline", "--since", "-10min", "--json").stdout)
    assert sum(sum(row["bins"]["cpu_ns"]) for row in document["processes"]
               if row["pid"] == burner.inner_pid) / 1e9 == pytest.approx(
                   host.always_on_seconds(burner.inner_pid))
    text = host.profctl("timeline", "--since", "-10min", "--by", "process").stdout
    assert f"burn {burner.inner_pid} " in text
    assert re.search(r"┬.*\n +\d\d:\d\d", text)
