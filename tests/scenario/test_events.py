"""record --event and --repeat."""
import gzip
import json
import math
import re
import subprocess

import pytest

import harness
from harness import PROFCTL, build, printed_truth, profctl, query, refusal, value
from recorded import line_of

A_TIME = re.compile(r"\d (ns|µs|ms|s|min)\b(?! wall)|\bCPU\b")


def record_faults(db, *options, rounds=20):
    return profctl("record", "--db", db, "--event", "page-faults", *options, "--",
                   build("faults.c"), rounds)


def counts(db):
    return dict(query(db, "SELECT function, self_events FROM function_profile"))


@pytest.fixture(scope="module")
def faults():
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        for rounds in (10, 20):
            record_faults(folder / "profd.db", rounds=rounds)
        yield folder / "profd.db"


def test_every_fault_is_counted_on_its_line(db):
    result = record_faults(db, "--freq", 10000, rounds=4)
    truth = printed_truth(result.stdout)
    lines = dict(query(db, "SELECT line, self_events FROM line_profile WHERE file LIKE ?",
                       "%/faults.c"))
    assert lines[line_of("faults.c", "// often")] == truth["touch_often"]
    assert lines[line_of("faults.c", "// after the call")] == truth["touch_after_call"]
    total = value(db, "SELECT weight_events FROM recordings")
    assert total == pytest.approx(truth["all"], abs=200)
    assert f"{total:,} page faults" in result.stderr and not A_TIME.search(result.stderr)


def test_one_fault_in_four_does_not_lock_onto_a_rhythm_of_four(db):
    truth = printed_truth(record_faults(db, "--freq", 2500).stdout)
    samples = value(db, "SELECT samples FROM recordings")
    assert samples == pytest.approx(truth["all"] / 4, rel=0.02)
    error = 5 * 4 * math.sqrt(samples * 0.25 * 0.75)
    assert counts(db)["touch_after_call"] == pytest.approx(truth["touch_after_call"], abs=error)


def times_in(document):
    if isinstance(document, list):
        return set().union(*map(times_in, document))
    if not isinstance(document, dict):
        return set()
    own = {key for key, member in document.items() if key.endswith("_ns") and member is not None}
    return own | times_in(list(document.values()))


@pytest.mark.parametrize("call", [
    "report", "report --by line", "report --by process", "annotate faults.c",
    "annotate --asm touch_often", "callers touch_often", "tree", "graph", "explain", "diff 1 2"])
def test_a_report_counts_events_and_shows_no_time(faults, call):
    text = profctl(*call.split(), "--db", faults).stdout
    assert f"{value(faults, 'SELECT max(weight_events) FROM recordings'):,} page faults" in text
    assert not A_TIME.search(text)
    document = json.loads(profctl(*call.split(), "--db", faults, "--json").stdout)
    assert times_in(document) <= {"start_ns", "end_ns"}


def test_exports_count_events(faults):
    def export(name):
        return subprocess.run([PROFCTL, "export", "--db", faults, "--format", name], check=True,
                              capture_output=True).stdout

    total = value(faults, "SELECT max(weight_events) FROM recordings")
    assert sum(int(line.split()[-1]) for line in export("folded").splitlines()) == total
    callgrind = export("callgrind").decode()
    assert "\nevents: page_faults\n" in callgrind
    assert re.search(rf"^(summary|totals): .*\b{total}\b", callgrind, re.MULTILINE)
    pprof = gzip.decompress(export("pprof"))
    assert b"page-faults" in pprof and b"\x32\x03cpu" not in pprof  # an entry of its string table
    assert f"{total:,} page faults" in export("svg").decode()
    gprof = export("gprof").decode()
    assert "page faults" in gprof and "seconds" not in gprof


def test_the_list_and_the_views_hold_no_time(faults):
    text = profctl("list", "--db", faults).stdout
    assert text.count("page faults") == 2 and "CPU" not in text
    assert query(faults, "SELECT DISTINCT event, cpu_ns FROM recordings") == [("page-faults", None)]
    assert query(faults, "SELECT count(weight_ns), sum(weight_events) FROM samples") == query(
        faults, "SELECT 0, sum(weight_events) FROM recordings")
    for view in ("function_profile", "line_profile"):
        assert value(faults, f"SELECT count(coalesce(self_ns, own_ns, total_ns)) FROM {view}") == 0


@pytest.mark.parametrize("event", ["cycles", "cache-misses", "branch-misses"])
def test_a_hardware_event_works_or_fails_before_the_target_starts(db, event):
    mark = db.parent / "ran"
    result = subprocess.run([PROFCTL, "record", "--db", db, "--event", event, "--", "touch", mark],
                            capture_output=True, text=True)
    if result.returncode == 0:
        assert mark.exists() and value(db, "SELECT event FROM recordings") == event
    else:
        assert "(PMU)" in result.stderr and "--event page-faults" in result.stderr
        assert not mark.exists() and not db.exists()


@pytest.mark.parametrize("arguments, words", [
    (["--event", "page-fault", "--", "true"], "page-faults"),
    (["--repeat", "0", "--", "true"], "1 to 1000"),
    (["--repeat", "2x", "--", "true"], "not a number of runs"),
    (["--repeat", "2", "--pid", "1"], "is for a command"),
])
def test_a_wrong_call_is_refused(db, arguments, words):
    assert words in refusal("record", "--db", db, *arguments, status=2)


def test_diff_compares_the_mean_of_the_runs(db):
    for runs, rounds in ((2, 1), (3, 2)):
        result = record_faults(db, "--freq", 10000, "--repeat", runs, rounds=rounds)
        assert result.stdout.count("touch_often") == runs and f"{runs} runs" in result.stderr
    assert query(db, "SELECT runs FROM recordings ORDER BY id") == [(2,), (3,)]
    document = json.loads(profctl("diff", "--db", db, "--json", 1, 2).stdout)
    first = document["rows"][0]
    assert (document["noise"], first["name"]) == ("runs", "touch_often")
    assert (first["old_events"], first["new_events"]) == (750, 1500)


def test_a_run_that_fails_ends_the_series_with_its_status(db):
    log = db.parent / "log"
    script = f"echo >>{log}; [ $(wc -l <{log}) -lt 3 ] || exit 7"
    result = profctl("record", "--db", db, "--repeat", 5, "--", "sh", "-c", script, status=7)
    assert log.read_text() == "\n" * 3
    assert "run 3 of 5 exited with status 7" in result.stderr
    assert "2 runs and part of another" in result.stderr


def test_each_run_reads_an_input_file_from_the_start(db):
    (db.parent / "input").write_text("text\n")
    with open(db.parent / "input") as file:
        result = profctl("record", "--db", db, "--repeat", 3, "--", "cat", stdin=file)
    assert result.stdout == "text\n" * 3


def test_the_duration_is_that_of_all_runs(db):
    result = profctl("record", "--db", db, "--repeat", 1000, "--duration", "300ms", "--",
                     "sh", "-c", "echo; sleep 0.1")
    assert 1 <= len(result.stdout) <= 4
    assert value(db, "SELECT status FROM recordings") == "finished"
