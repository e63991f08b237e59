"""Other tools read the exports, and show the totals that the SQL views give."""
import re
import shutil
import sys

import pytest

import harness
from exported import export, inside, tally, under, weighed_stacks
from harness import BUILD, WORKLOADS, query, run
from recorded import line_of

OURS = ["main", "nest", "ping", "pong", "leaf", "tucked_in", "worker"]
SOURCE = "call_shapes.cpp"


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    db = tmp_path_factory.mktemp("shapes") / "profd.db"
    harness.record(db, harness.build(SOURCE, "-pthread"))
    return db


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    """Several programs, code without names, and cycles of hundreds of functions."""
    folder = tmp_path_factory.mktemp("compiler")
    harness.record(folder / "profd.db", "/usr/bin/g++", "-O2", "-c", WORKLOADS / "destructors.cpp",
                   cwd=folder)
    return folder / "profd.db"


@pytest.fixture(scope="module")
def gprof2dot():
    """Debian 12 has no package of it."""
    if installed := shutil.which("gprof2dot"):
        return [installed]
    folder = BUILD / "gprof2dot"
    if not any(folder.rglob("gprof2dot.py")):
        assert shutil.which("micromamba"), "no gprof2dot; install it, or micromamba to fetch it"
        run("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "--no-deps",
            "gprof2dot=2024.6.6")
    return [sys.executable, next(folder.rglob("gprof2dot.py"))]


def quietly(*command):
    result = run(*command)
    assert result.stderr == ""
    return result.stdout


def pprof(db, path, *options):
    return quietly("go", "tool", "pprof", "-unit=ns", "-nodefraction=0", *options,
                   export(db, "pprof", path))


def total(db):
    return harness.value(db, "SELECT cpu_ns FROM recordings")


def nanoseconds(text):
    return int(text.removesuffix("ns").replace(",", "").replace(".", "0"))


def test_pprof_top_has_our_totals_inline_frames_and_build_id(shapes, tmp_path):
    top, stacks = pprof(shapes, tmp_path / "out", "-top"), weighed_stacks(shapes)
    assert f"100% of {total(shapes)}ns total" in top
    for name in OURS:
        row = re.search(rf"^ *(\S+) +\S+% +\S+% +(\S+) +\S+% +{name}( \(inline\))?$", top, re.M)
        assert (nanoseconds(row[1]), nanoseconds(row[2]), bool(row[3])) == (
            inside(stacks, name), under(stacks, name), name == "tucked_in")
    notes = run("readelf", "-n", harness.build(SOURCE, "-pthread")).stdout
    assert "File: call_shapes\n" + re.search(r"Build ID: \w+", notes)[0] in top


def test_pprof_lists_our_lines(shapes, tmp_path):
    listing = pprof(shapes, tmp_path / "out", "-list=^(ping|tucked_in)$")
    shown = {int(line): (nanoseconds(flat), nanoseconds(cumulative)) for flat, cumulative, line
             in re.findall(r"^ *(\S+) +(\d+ns) +(\d+):", listing, re.M)}
    assert shown == {line: (self, whole) for line, self, whole in query(shapes, """
        SELECT line, self_ns, total_ns FROM line_profile
        WHERE function IN ('ping', 'tucked_in')""")}
    assert f"{line_of(SOURCE, 'CALL(pong(depth))')}:\tCALL(pong(depth));" in listing


def test_pprof_picks_threads_by_their_label(shapes, tmp_path):
    worker = weighed_stacks(shapes, "comm = 'worker'").total()
    assert f"accounting for {worker}ns" in pprof(shapes, tmp_path / "out", "-top",
                                                 "-tagfocus=comm=^worker$")


@pytest.mark.parametrize("inclusive, weigh", [("no", inside), ("yes", under)])
def test_callgrind_annotate_has_our_totals(shapes, tmp_path, inclusive, weigh):
    text = quietly("callgrind_annotate", f"--inclusive={inclusive}", "--threshold=100", "--auto=no",
                   export(shapes, "callgrind", tmp_path / "out"))
    assert f"{total(shapes):,} (100.0%)  PROGRAM TOTALS" in text
    shown = tally((name, nanoseconds(cost)) for cost, name in re.findall(
        rf"^ *([\d,]+) .*/{SOURCE}:(\w+) \[", text, re.M))
    stacks = weighed_stacks(shapes)
    assert [shown[name] for name in OURS] == [weigh(stacks, name) for name in OURS]


def test_callgrind_annotate_is_quiet_about_headers_that_only_call(db, tmp_path):
    harness.record(db, harness.build("slips.cpp"), "erase_first")
    quietly("callgrind_annotate", "--inclusive=yes", export(db, "callgrind", tmp_path / "out"))


def test_callgrind_annotate_puts_costs_beside_their_lines(shapes, tmp_path):
    text = quietly("callgrind_annotate", export(shapes, "callgrind", tmp_path / "out"))
    cost = harness.value(shapes, "SELECT sum(self_ns) FROM line_profile WHERE line = ? AND"
                         " function = 'leaf'", line_of(SOURCE, "void leaf()"))
    assert re.search(rf"^ *{cost:,} \(.*\) +APART void leaf\(\)", text, re.M)


@pytest.mark.parametrize("kind", ["gprof", "callgrind"])
def test_gprof2dot_has_our_shares(shapes, tmp_path, gprof2dot, kind):
    """It works totals out from the arcs, which is exact outside cycles."""
    graph = quietly(*gprof2dot, "-f", kind.removeprefix("g"), "-n0", "-e0",
                    export(shapes, kind, tmp_path / "out"))
    stacks = weighed_stacks(shapes)
    for name in OURS:
        node = re.search(rf'(?:label="|\\n){name}\\n([\d.]+)%\\n\(([\d.]+)%\)', graph)
        assert float(node[2]) == pytest.approx(100 * inside(stacks, name) / total(shapes), abs=0.01)
        if name not in ("ping", "pong"):
            assert float(node[1]) == pytest.approx(100 * under(stacks, name) / total(shapes), abs=1)


def test_each_reader_takes_a_compilers_profile(compiler, tmp_path, gprof2dot):
    assert f"of {total(compiler)}ns total" in pprof(compiler, tmp_path / "out", "-top")
    callgrind = export(compiler, "callgrind", tmp_path / "callgrind")
    assert f"{total(compiler):,} (100.0%)  ???:[all]" in quietly(
        "callgrind_annotate", "--inclusive=yes", "--auto=no", callgrind)
    unnamed = harness.value(compiler, """SELECT self_ns FROM function_profile
        WHERE function IS NULL AND module LIKE '%/cc1plus'""")
    for words in ["-f", "callgrind", callgrind], [export(compiler, "gprof", tmp_path / "gprof")]:
        graph = quietly(*gprof2dot, "-n0", *words)
        share = re.search(r"\[cc1plus\]\\n[\d.]+%\\n\(([\d.]+)%\)", graph)
        assert float(share[1]) == pytest.approx(100 * unnamed / total(compiler), abs=0.02)


@pytest.mark.parametrize("arguments", [[], ["briefly"]])
def test_gprof2dot_shows_counted_calls(db, tmp_path, gprof2dot, arguments):
    """Without samples too. Equal numbers of calls do not keep it from the measured split."""
    harness.profctl("record", "--db", db, "--freq", 1 if arguments else 5000, "--count", "work",
                    "--count", "nest", "--count", "never", "--", harness.build("known_calls.c"),
                    *arguments)
    graph = quietly(*gprof2dot, "-n0", "-e0", export(db, "gprof", tmp_path / "out"))
    assert re.search(r'label="nest\\n[^"]*\\n10×"', graph)
    if not arguments:
        assert re.search(r'label="work\\n[^"]*\\n100×"', graph)
        share = float(re.search(r'label="costly\\n([\d.]+)%', graph)[1])
        assert share == pytest.approx(100 * under(weighed_stacks(db), "costly") / total(db), abs=1)


def test_the_readers_take_waits(db, tmp_path, gprof2dot):
    harness.profctl("record", "--db", db, "--off-cpu", "--", harness.build("directory_lock.cpp"))
    stacks = weighed_stacks(db, "state = 'blocked'")
    paths = {kind: export(db, kind, tmp_path / kind, "--state", "blocked")
             for kind in ("pprof", "callgrind", "gprof")}
    top = quietly("go", "tool", "pprof", "-unit=ns", "-top", paths["pprof"])
    assert "Type: blocked" in top and f"of {stacks.total()}ns total" in top
    assert f"{stacks.total():,} (100.0%)  ???:[all]" in quietly(
        "callgrind_annotate", "--inclusive=yes", "--auto=no", paths["callgrind"])
    share = re.search(r'label="list_directory\\n([\d.]+)%', quietly(*gprof2dot, paths["gprof"]))
    assert float(share[1]) == pytest.approx(
        100 * under(stacks, "list_directory") / stacks.total(), abs=1)
