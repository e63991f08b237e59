"""events, spans, --span and the perfetto export, on the store that store_format_3.sql describes."""
import re

import pytest

from exported import read_json, restore
from harness import profctl, refusal, run
from traces import length_ns, read_trace

MS = 1_000_000


@pytest.fixture
def store(db):
    profctl("vacuum", "--db", restore(3, db))
    return db


def rows(db, *arguments):
    output = profctl(*arguments, "--db", db).stdout
    return [re.split(r"\s{2,}", line.strip()) for line in output.splitlines()]


def test_the_dump_has_elapsed_and_delta_across_threads(store):
    assert rows(store, "events", "request")[-5:] == [
        ["0.000000", "0.000000", "42", "0", "request start", "bytes=4096", "app.c:10", "app"],
        ["10.000000", "10.000000", "43", "1", "request start", "bytes=512", "app.c:10", "worker"],
        ["52.000000", "42.000000", "43", "1", "request end", "status=-1", "app.c:14", "worker"],
        ["60.000000", "8.000000", "42", "0", "request end", "status=0", "app.c:14", "app"],
        ["75.000000", "15.000000", "43", "1", "request start (unpaired)", "bytes=64", "app.c:10",
         "worker"]]
    events = read_json(store, "events", "--tid", 43)["events"]
    assert [(e["delta_ns"] / MS, e["kind"], e["paired"], e["values"]) for e in events] == [
        (0, "start", True, {"bytes": 512}), (41, "mark", False, {"key": 7}),
        (1, "end", True, {"status": -1}), (23, "start", False, {"bytes": 64})]
    assert rows(store, "events", "--limit", 2)[-1] == ["6 more; --limit 0 shows all."]


def test_spans_give_the_same_figures_as_text_and_json(store):
    text = rows(store, "spans")
    assert ["2", "42 ms", "51 ms", "60 ms", "60 ms", "102 ms", "60 ms", "54.5%", "2",
            "request"] in text
    assert ["request: 1 start without an end, 0 ends without a start."] in text
    document = read_json(store, "spans")
    (span,), (phase,) = document["spans"], document["phases"]
    assert [span[f"{key}_ns"] / MS for key in ("minimum", "median", "p99", "maximum", "total",
                                               "union")] == [42, 51, 60, 60, 102, 60]
    assert (span["most_open"], span["unpaired_starts"], span["unpaired_ends"]) == (2, 1, 0)
    assert [(b["least_ns"] / MS, b["count"]) for b in span["histogram"]] == [(20, 1), (50, 1)]
    assert (phase["name"], phase["total_ns"]) == ("serve", 108 * MS)


@pytest.mark.parametrize("verb", [["report"], ["annotate", "app.c"], ["tree"], ["graph"],
                                  ["callers", "load"], ["explain"]], ids=lambda verb: verb[0])
def test_every_report_keeps_to_a_span_and_tells_of_events_that_were_only_counted(store, verb):
    document = read_json(store, *verb, "--span", "request", "--state", "all")
    assert document["weight_ns"] == (60 + 30 + 5) * MS
    assert (document["unstored_events"], document["probe_cost_ns"]) == (3, 3011 * 1000)
    text = " ".join(profctl(*verb, "--db", store).stdout.split())
    assert "3 of 11 events (miss) came too fast, and were counted instead of stored" in text
    assert "3,011 hits of probes cost the target about 3.0 ms" in text


@pytest.mark.parametrize("call, words", [
    (["spans", "reqest"], "did you mean request?"),
    (["report", "--span", "miss"], "a mark has no length"),
    (["events", "tiny"], "only counts of tiny"),
    (["spans", "--recording", 2], "has no spans; record with --span"),
])
def test_a_wrong_name_gets_the_way_on(store, call, words):
    assert words in refusal(*call, "--db", store)


def test_a_probe_s_names_stay_text(store):
    run("sqlite3", store, "UPDATE probe SET name = 'a\"' || char(27, 10) || CAST(x'ff' AS TEXT),"
        " value_names = json_array('b' || char(27)) WHERE value_names != '[]'")
    for verb in ("events", "spans", "report"):
        output = profctl(verb, "--db", store).stdout
        assert 'a"\ufffd\ufffd\ufffd' in output and "\x1b" not in output
    assert read_json(store, "spans")["spans"][0]["name"] == 'a"\x1b\n\ufffd'
    assert 'a"\ufffd\ufffd\ufffd' in {each.name for each in read_trace(store)[0]}


def test_the_trace_has_stacks_waits_spans_phases_and_marks(store):
    slices, about = read_trace(store)
    assert about["origin_ns"] == about["start_ns"] and not about["left_out"]
    assert sorted((s.track, s.name, s.start_ns / MS, s.end_ns / MS) for s in slices) == [
        ("app", "[truncated]", 100, 110), ("app", "load", 10, 70), ("app", "main", 10, 100),
        ("app", "max", 80, 100), ("app", "memcpy", 10, 70), ("app", "memcpy", 100, 110),
        ("app", "tiny", 70, 100),
        ("app spans", "miss", 62, 62), ("app spans", "request", 5, 65),
        ("phases", "serve", 2, 110),
        ("worker", "load", 20, 55), ("worker", "main", 20, 55),
        ("worker spans", "miss", 56, 56), ("worker spans", "request", 15, 57),
        ("worker spans", "request start (unpaired)", 80, 80),
        ("worker waits", "blocked in load", 20, 50), ("worker waits", "runnable in load", 50, 55)]
    assert {"bytes": 512, "at end": {"status": -1}, "at": "/src/app.c:10"} in [
        each.args for each in slices]


def test_a_span_that_crosses_another_gets_a_track_of_its_own(store):
    run("sqlite3", store, "UPDATE event_block SET entries = json_set(entries, '$[1][0]', 20000000,"
        " '$[6][5]', 43000000)", "UPDATE thread SET tid = 42")
    spans = [each for each in read_trace(store)[0] if each.category == "span"]
    assert sorted((each.start_ns / MS, each.end_ns / MS, each.depth) for each in spans) == [
        (15, 57, 0), (22, 65, 0)]


def test_the_always_on_profile_s_trace_keeps_each_function_s_time(store):
    slices, _ = read_trace(store, "--recording", 2)
    assert [length_ns(slices, "stack", name) / MS for name in ("main", "load", "memcpy", "max")
            ] == [90, 60, 70, 20]


def timeline_row(db, name, *options):
    return next(line for line in profctl("timeline", "--db", db, *options).stdout.splitlines()
                if line.startswith(f"{name} "))


def test_the_timeline_has_a_flooded_mark_s_true_count_and_no_blank(store):
    assert re.fullmatch(r"miss +[?▲]+ +5", timeline_row(store, "miss"))
    assert re.fullmatch(r"miss +[?▲]+ +≥1", timeline_row(store, "miss", "--tid", 43))
    assert not set("?≥") & set(timeline_row(store, "request") + timeline_row(store, "serve"))
    assert "miss is incomplete: its row has 2 of the 5" in profctl("timeline", "--db", store).stdout
    (mark,) = read_json(store, "timeline")["marks"]
    assert (mark["count"], mark["incomplete"], sum(mark["bins"]["executions"])) == (5, True, 2)
    (mark,) = read_json(store, "timeline", "--tid", 43)["marks"]
    assert (mark["count"], mark["incomplete"], mark["hits"]) == (1, True, None)


def test_the_timeline_does_not_pass_flooded_spans_and_phases_off_as_whole(store):
    run("sqlite3", store, "UPDATE probe SET hits = hits + 10 WHERE name IN ('request', 'serve')")
    assert re.fullmatch(r"request +\S+ +≥102 ms +≥2 +≥60 ms", timeline_row(store, "request"))
    assert timeline_row(store, "serve").split()[-3:] == ["?"] * 3
    (span,) = read_json(store, "timeline")["spans"]
    assert (span["count"], span["incomplete"], span["hits"]) == (2, True, 13)


def test_probes_never_cost_more_than_the_cpu_time(store):
    run("sqlite3", store, "UPDATE probe SET cost_each_ns = 50000")
    document = read_json(store, "spans")
    assert 99.9 * MS < document["probe_cost_ns"] <= 100 * MS
    assert sum(probe["cost_ns"] for probe in document["probes"]) == document["probe_cost_ns"]
    text = " ".join(profctl("report", "--db", store).stdout.split())
    assert "cost the target about 100 ms, most of its CPU time" in text


@pytest.mark.parametrize("verb, states", [
    ("report", "cpu (default), blocked, runnable or all"),
    ("timeline", "cpu, blocked, runnable or all (default)"),
    ("explain", "cpu, blocked, runnable or all (default)"),
    ("locks", "blocked, runnable or all (default)"),
])
def test_help_has_the_verb_s_own_states(verb, states):
    assert re.search(r"--state=STATE +(.*)", profctl(verb, "--help").stdout)[1] == states
