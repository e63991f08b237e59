"""Reading more events and stacks than are stored or exported."""
import pytest

from exported import read_json
from harness import WORKLOADS, build, printed_truth, profctl, record, value
from traces import length_ns, read_trace

MOST_SPANS, MOST_STACK_SLICES = 100_000, 300_000


def test_a_flood_is_told_of_and_its_trace_keeps_the_longest_spans(db):
    floods = [f"--span=call{i}=framed" for i in range(4)]
    recorded = profctl("record", "--db", db, *floods, "--", build("called.c"), "flood", 1_500_000)
    hits = 2 * len(floods) * int(printed_truth(recorded.stdout)["calls"])
    unstored = hits - value(db, "SELECT count(*) FROM events")
    for output in (recorded.stderr, profctl("report", "--db", db).stdout,
                   profctl("spans", "--db", db).stdout):
        text = " ".join(output.split())
        assert f"{unstored:,} of {hits:,} events" in text and "cost the target about" in text
    assert "only a part" in profctl("report", "--db", db, "--span", "call0").stderr

    spans = read_json(db, "spans")["spans"]
    assert sum(2 * span["count"] + span["unpaired_starts"] + span["unpaired_ends"]
               + span["unstored_events"] for span in spans) == hits
    slices, about = read_trace(db)
    lengths = sorted(each.end_ns - each.start_ns for each in slices if each.category == "span")
    assert 0 < len(lengths) <= MOST_SPANS < sum(span["count"] for span in spans)
    assert len(lengths) == value(db, "SELECT count(*) FROM spans WHERE end_ns - start_ns >= ?",
                                 lengths[0])
    assert any("spans" in note for note in about["left_out"])


def test_a_compiler_s_trace_is_bounded_and_keeps_its_time(db):
    record(db, "/usr/bin/g++", "-O2", "-include", "bits/stdc++.h", "-c", WORKLOADS / "slips.cpp",
           WORKLOADS / "waits.cpp", WORKLOADS / "names.cpp")
    slices, about = read_trace(db)
    assert about["left_out"] and len(slices) <= MOST_STACK_SLICES
    # A sample may reach a quarter further to meet the next, and the shortest slices are left out.
    outermost = [each for each in slices if each.depth == 0]
    assert length_ns(outermost, "stack") == pytest.approx(about["weight_ns"], rel=0.1)
