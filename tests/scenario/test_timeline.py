"""profctl timeline. tests/slow/test_timelines.py has spans, waits and the always-on profile."""
import json
import re

import pytest

import harness
from harness import build, printed_truth, profctl, refusal, value


def timeline(db, *options):
    return json.loads(profctl("timeline", "--db", db, "--json", *options).stdout)


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    """The store, and the utilization in each of the workload's phases by its own clocks."""
    db = tmp_path_factory.mktemp("phases") / "profd.db"
    truth = printed_truth(harness.record(db, "chrt", "--fifo", 1, build("phases.c")).stdout)
    return db, [truth["assemble_cpu_s"] / truth["assemble_wall_s"], 0,
                truth["solve_cpu_s"] / truth["solve_wall_s"]]


def test_the_three_phases_are_within_five_points(phases):
    db, truth = phases
    levels = [each for each in timeline(db)["levels"] if each["end_ns"] - each["start_ns"] > 5e8]
    assert [level["utilization"] for level in levels] == pytest.approx(truth, abs=0.05)
    shown = re.findall(r"─ <?([\d.]+)% ─", profctl("timeline", "--db", db).stdout)
    assert [float(percent) / 100 for percent in shown] == pytest.approx(truth, abs=0.05)


def test_a_function_has_its_own_time_and_lies_in_its_own_phase(phases):
    db, _ = phases
    document = timeline(db, "--by", "function")
    rows = {row["name"]: row for row in document["functions"]}
    busy = {}
    for name in "assemble", "solve":
        assert rows[name]["cpu_ns"] == value(
            db, "SELECT own_ns FROM function_profile WHERE function = ?", name)
        busy[name] = [each for each, cpu_ns in zip(document["bins"], rows[name]["bins"]["cpu_ns"])
                      if cpu_ns]
    pause_ns = busy["solve"][0]["start_ns"] - busy["assemble"][-1]["end_ns"]
    assert pause_ns == pytest.approx(1e9, rel=0.1)


@pytest.mark.parametrize("size", [1, 7, 256, 100000])
def test_any_number_of_bins_holds_the_stores_total(phases, size):
    db, _ = phases
    document, total = timeline(db, "--bins", size), value(db, "SELECT sum(weight_ns) FROM samples")
    assert size / 2 <= len(document["bins"]) <= size or document["bin_ns"] == 1e6
    assert document["bin_ns"] / 1e6 in [2 ** power for power in range(14)]
    assert sum(each["cpu_ns"] for each in document["bins"]) == total
    for group in "threads", "functions":
        assert sum(sum(row["bins"]["cpu_ns"]) for row in document[group]) == total


def test_a_threads_name_cannot_steer_the_terminal(db):
    harness.record(db, "bash", "-c", r"""printf '\033[2J\377' > /proc/self/comm
                                         for ((i = 0; i < 30000; i++)); do :; done""")
    text = profctl("timeline", "--db", db, "--by", "thread").stdout
    assert "\ufffd[2J" in text and "\033" not in text


@pytest.mark.parametrize("options, status, words", [
    (["--by", "line"], 2, "--by takes thread, function, span"),
    (["--bins", "0"], 2, "--bins takes 1 to"),
    (["--by", "span"], 1, "record with --span"),
    (["--state", "blocked"], 1, "--off-cpu"),
])
def test_what_cannot_be_drawn_is_refused_with_a_remedy(phases, options, status, words):
    assert words in refusal("timeline", "--db", phases[0], *options, status=status)
