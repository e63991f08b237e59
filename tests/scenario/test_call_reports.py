"""Counted calls in the reports and exports, against the numbers that known_calls.c states."""
import re
import types

import pytest

import harness
from exported import export, read_json
from harness import build, profctl, query

CALLS = {"work": 100, "nest": 10, "ping": 4, "pong": 3, "never": 0}


def record_counts(db, *arguments, freq=5000):
    """Two patterns pick ping(), whose calls count once all the same."""
    patterns = ["work", "nest", "p?ng", "ping", "never"]
    return profctl("record", "--db", db, "--freq", freq, *(f"--count={each}" for each in patterns),
                   "--", build("known_calls.c"), *arguments)


@pytest.fixture(scope="module")
def counted():
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        db = folder / "profd.db"
        yield types.SimpleNamespace(db=db, summary=record_counts(db).stderr)


def calls_in(rows):
    return {row["function"]: row["calls"] for row in rows if row["calls"] is not None}


def gprof_calls(db, path, *options):
    """Those of the flat profile, and those on the functions' own lines of the call graph."""
    flat, graph, _ = export(db, "gprof", path, *options).read_text().split("\f\n")
    patterns = (r"^(?: *[\d.]+){3} +(\d+) (?: +[\d.]+ +[\d.]+)? +(\w+)$",
                r"^\[\d+\](?: +[\d.]+){3} +(\d+) +(\w+) ")
    return [{name: int(calls) for calls, name in re.findall(pattern, text, re.M)}
            for pattern, text in zip(patterns, (flat, graph))]


def test_report_graph_gprof_and_the_view_have_the_calls(counted, tmp_path):
    assert calls_in(read_json(counted.db, "report")["rows"]) == CALLS
    assert calls_in(read_json(counted.db, "graph")["entries"]) == CALLS
    assert gprof_calls(counted.db, tmp_path / "gprof") == [CALLS, CALLS]
    assert dict(query(counted.db, "SELECT function, calls FROM function_profile"
                      " WHERE calls IS NOT NULL")) == CALLS


def test_the_text_has_every_count_and_the_time_of_a_call(counted):
    each_ms = harness.value(counted.db, "SELECT total_ns / 100e6 FROM function_profile"
                            " WHERE function = 'work'")
    for verb in ("report", "graph"):
        text = profctl(verb, "--db", counted.db).stdout
        assert re.search("CALLS +CPU/CALL", text)
        for name, calls in CALLS.items():
            assert re.search(rf" {calls} +(\S+ \S+ +)?{name}\b", text), (verb, name)
        shown = float(re.search(r" 100 +([\d.]+) ms +work", text)[1])
        assert shown == pytest.approx(each_ms, abs=0.051)


def test_functions_sort_by_calls(counted):
    rows = read_json(counted.db, "report", "--sort", "calls", "--limit", 5)["rows"]
    assert [row["function"] for row in rows] == list(CALLS)
    assert "leave out --by" in harness.refusal("report", "--db", counted.db, "--sort", "calls",
                                               "--by", "line", status=2)


def test_graph_finds_a_counted_function_that_has_no_samples(counted):
    assert calls_in(read_json(counted.db, "graph", "never")["entries"]) == {"never": 0}
    assert "no samples in never" in harness.refusal("callers", "--db", counted.db, "never")


def test_a_filter_that_keeps_some_calls_shows_no_counts(counted, tmp_path):
    assert calls_in(read_json(counted.db, "report", "--focus", "cheap")["rows"]) == {}
    assert gprof_calls(counted.db, tmp_path / "gprof", "--focus", "cheap")[0] == {}
    for verb in ("report", "graph"):
        text = profctl(verb, "--db", counted.db, "--focus", "cheap").stdout
        assert "CALLS" not in text and "--focus keeps" in text
    assert calls_in(read_json(counted.db, "report", "--charge", "libc")["rows"]) == CALLS


def test_record_ends_with_the_counts(counted):
    assert [(name, int(calls)) for calls, name in re.findall(
        r"(\d+) calls of (\w+)", counted.summary)] == list(CALLS.items())


def test_counts_need_no_samples(db, tmp_path):
    summary = record_counts(db, "briefly", freq=1).stderr
    expected = CALLS | {"work": 0}
    assert "10 calls of nest" in summary and re.search(r"^Next: \S+ report", summary, re.M)
    assert calls_in(read_json(db, "report")["rows"]) == expected
    assert calls_in(read_json(db, "graph")["entries"]) == expected
    assert gprof_calls(db, tmp_path / "gprof") == [expected, expected]


def test_record_ends_with_its_spans_and_marks(db):
    summary = profctl("record", "--db", db, "--span", "nesting=nest", "--probe", "turn=pong", "--",
                      build("known_calls.c"), "briefly").stderr
    assert re.search(r" 10 spans of nesting: median .*\n +3 events of turn\n", summary)
    step = summary.splitlines()[-1].removeprefix("Next: ")
    assert re.search(r"^ *10 .* nesting$", harness.run("sh", "-c", step).stdout, re.M)


def test_the_time_of_a_probe_is_called_that(db):
    profctl("record", "--db", db, "--freq", 5000, "--count", "tick", "--", build("called.c"),
            "silent", 50000)
    lines = read_json(db, "annotate", "tick")["lines"]
    assert max((callee for line in lines for callee in line["callees"]),
               key=lambda callee: callee["weight_ns"])["name"] == "probes"
