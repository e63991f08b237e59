"""Time off the CPU in the reports and exports, against the SQL views and the workload's clocks."""
import os
import re
import shutil
import types

import pytest

import harness
from exported import (export, read_callgrind, read_folded, read_gprof, read_json, read_pprof, under,
                      weighed_stacks)
from harness import WORKLOADS, build, printed_truth, profctl, query, refusal, value
from recorded import line_of

SOURCE = "directory_lock.cpp"
LOCK_LINE = line_of(SOURCE, "// span start")
STATES = {"cpu": "state = 'cpu'", "blocked": "state = 'blocked'",
          "runnable": "state = 'runnable'", "all": "1"}
SCHEDULER = {"schedule", "__schedule"}


def record_waits(db, *command, options=()):
    return profctl("record", "--db", db, "--off-cpu", *options, "--", *command)


@pytest.fixture(scope="module")
def locked():
    """The source is gone by the time that it is read, so only record's copy is left."""
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        source = shutil.copy(WORKLOADS / SOURCE, folder)
        harness.run("g++", "-O2", "-g", "-I", WORKLOADS, "-o", folder / "server", source)
        result = record_waits(folder / "profd.db", folder / "server", options=["--freq", 5000])
        os.remove(source)
        yield types.SimpleNamespace(db=folder / "profd.db", summary=result.stderr,
                                    truth=printed_truth(result.stdout),
                                    env={**os.environ, "PROFD_SOCKET": str(folder / "no-daemon")})


def weight(db, state):
    return value(db, f"SELECT sum(weight_ns) FROM samples WHERE {STATES[state]}")


def text(locked, *arguments):
    return profctl(*arguments, "--db", locked.db, env=locked.env).stdout


def seconds(duration):
    number, unit = duration.split()
    return float(number) / {"s": 1, "ms": 1000}[unit]


@pytest.mark.parametrize("options", [[], ["--state", "all"]])
@pytest.mark.parametrize("by, keys", [("function", ["module", "function"]),
                                      ("line", ["file", "line", "function"])])
def test_wait_is_the_views_wait_ns(locked, by, keys, options):
    rows = read_json(locked.db, "report", "--by", by, *options)["rows"]
    shown = {(*(row[key] for key in keys), row["wait_ns"]) for row in rows if row["wait_ns"]}
    assert len(shown) > 10 and shown == set(query(
        locked.db, f"SELECT {', '.join(keys)}, wait_ns FROM {by}_profile WHERE wait_ns"))


def test_the_other_times_stay_those_of_the_cpu(locked):
    report = read_json(locked.db, "report")
    times = ["function", "self_samples", "self_ns", "own_ns", "total_ns"]
    assert {tuple(row[key] for key in times) for row in report["rows"] if row["total_ns"]} == set(
        query(locked.db, f"SELECT {', '.join(times)} FROM function_profile WHERE total_ns"))
    assert (report["samples"], report["weight_ns"]) == query(
        locked.db, "SELECT samples, cpu_ns FROM recordings")[0]


@pytest.mark.parametrize("state", STATES)
def test_each_verb_goes_by_the_state(locked, state):
    expected = under(weighed_stacks(locked.db, STATES[state]), "serve")
    for verb, key in (("report", "rows"), ("tree", "nodes"), ("graph", "entries")):
        everything = [] if verb == "report" else ["--min-percent", 0]
        document = read_json(locked.db, verb, "--state", state, *everything)
        assert document["weight_ns"] == weight(locked.db, state)
        assert sum(row["total_ns"] for row in document[key]
                   if row["function"] == "serve") == expected, verb
    for verb in (["callers"], ["annotate"], ["annotate", "--asm"]):
        assert read_json(locked.db, *verb, "serve", "--state", state)["total_ns"] == expected, verb


def test_a_threads_states_are_its_samples(locked):
    rows = read_json(locked.db, "report", "--by", "thread", "--state", "all")["rows"]
    assert len(rows) == 5
    for row in rows:
        expected = dict(query(locked.db, "SELECT state, sum(weight_ns) FROM samples WHERE pid = ?"
                              " AND tid = ? GROUP BY 1", row["pid"], row["tid"]))
        assert row["weight_ns"] == sum(expected.values())
        for state in ("cpu", "blocked", "runnable"):
            assert row[f"{state}_ns"] == expected.get(state, 0)
    assert re.search(r"WALL +CPU +BLOCKED +RUNNABLE",
                     text(locked, "report", "--by", "thread", "--state", "all"))


def test_annotate_puts_the_wait_on_its_line(locked):
    for options in ([], ["--state", "all"]):
        lines = read_json(locked.db, "annotate", SOURCE, *options)["lines"]
        (line,) = (line for line in lines if line["line"] == LOCK_LINE)
        assert line["wait_ns"] / 1e9 == pytest.approx(locked.truth["waited_s"], rel=0.05)
        assert [each["name"] for each in line["waits_in"]][:1] == ["pthread_mutex_lock"]
    listing = text(locked, "annotate", SOURCE)
    shown = re.search(rf"(\S+ m?s) +{LOCK_LINE} +pthread_mutex_lock", listing)
    assert seconds(shown[1]) == pytest.approx(line["wait_ns"] / 1e9, abs=0.05)
    (function,) = read_json(locked.db, "annotate", "--asm", "list_directory")["functions"]
    call = max(function["instructions"], key=lambda each: each["wait_ns"])
    assert (call["line"], call["wait_ns"]) == (LOCK_LINE, line["wait_ns"])


def test_a_report_of_waits_leads_with_the_users_code_and_not_the_scheduler(locked):
    report = text(locked, "report", "--state", "blocked")
    assert re.search(r"list_directory .* pthread_mutex_lock \d+%, usleep", report.splitlines()[2])
    for output in (report, text(locked, "tree", "--state", "blocked", "--min-percent", 0)):
        assert not SCHEDULER & set(output.split())


def test_a_report_of_the_cpu_has_what_only_waited_and_points_to_wall_time(locked):
    report = text(locked, "report")
    assert re.search(r"\d m?s +main .* pthread_join", report)
    assert "--state all" in report.splitlines()[-1]
    assert "WAIT" not in text(locked, "report", "--state", "cpu")


def test_the_exports_hold_the_time_of_the_state(locked, tmp_path):
    def exported(kind):
        return export(locked.db, kind, tmp_path / kind, "--state", "blocked")
    total_ns = weight(locked.db, "blocked")
    under_ns = under(weighed_stacks(locked.db, STATES["blocked"]), "list_directory")
    for kind, read, unit_ns in ("pprof", read_pprof, 1), ("folded", read_folded, 1e3):
        stacks = read(exported(kind))
        assert stacks.total() * unit_ns == pytest.approx(total_ns, abs=unit_ns)
        assert sum(count for stack, count in stacks.items() if "list_directory" in stack) == (
            pytest.approx(under_ns / unit_ns, abs=len(stacks) * (unit_ns > 1)))
        assert not SCHEDULER & {stack[-1] for stack in stacks}
    own, called = read_callgrind(exported("callgrind"))
    assert (own.total(), called["list_directory"]) == (total_ns, under_ns)
    flat, _ = read_gprof(exported("gprof"))
    assert flat.total() == pytest.approx(total_ns / 1e9, abs=1e-6 * len(flat))
    assert "blocked" in exported("svg").read_text()


def test_list_has_the_waits(locked):
    (recording,) = read_json(locked.db, "list")["recordings"]
    assert [recording[f"{state}_ns"] for state in ("blocked", "runnable")] == [
        weight(locked.db, state) for state in ("blocked", "runnable")]
    assert re.search("CPU +BLOCKED +RUNNABLE", text(locked, "list"))


def test_record_ends_with_the_line_that_waited_most(locked):
    first = re.search(r"^Off the CPU: .*\n +\S+% +(\S+ m?s) +(\S+) +(\w+)", locked.summary, re.M)
    assert first.groups()[1:] == (f"{SOURCE}:{LOCK_LINE}", "pthread_mutex_lock")
    assert seconds(first[1]) == pytest.approx(locked.truth["waited_s"], rel=0.05, abs=0.1)
    assert re.search(rf"^Next: \S+ annotate .*{SOURCE}$", locked.summary, re.M)
    assert "--off-cpu" not in locked.summary


def test_a_sleeper_is_sent_to_off_cpu_and_then_to_wall_time(db):
    assert "Record with --off-cpu" in harness.record(db, "sleep", 0.3).stderr
    assert all(row["wait_ns"] is None for row in read_json(db, "report")["rows"])
    summary = record_waits(db, "sleep", 0.3).stderr
    assert "nanosleep" in summary and "samples to go by" not in summary
    step = summary.splitlines()[-1].removeprefix("Next: ")
    assert "wall time" in harness.run("sh", "-c", step).stdout
    assert "record both with --off-cpu" in refusal("diff", "--db", db, 1, 2, "--state", "all")


def test_a_busy_program_keeps_its_hot_lines_first(db):
    summary = record_waits(db, build("consume.c"), 0.2).stderr
    assert re.search(r"±.* consume\.c:\d+(.*\n)+Off the CPU", summary)


def test_diff_judges_waits_only_by_repeated_runs(db):
    for runs in (1, 4):
        for length in (0.01, 0.15):
            record_waits(db, "sleep", length, options=["--repeat", runs])
    single, repeated = (read_json(db, "diff", *pair, "--state", "blocked")["total"]
                        for pair in ((1, 2), (3, 4)))
    assert (single["significant"], single["noise_ns"]) == (False, None)
    assert repeated["significant"] and repeated["change_ns"] == pytest.approx(0.14e9, rel=0.2)
    assert "--repeat" in refusal("diff", "--db", db, 1, 2, "--state", "all", "--fail-above", 5)
    profctl("diff", "--db", db, 3, 4, "--state", "blocked", "--fail-above", 50, status=1)
