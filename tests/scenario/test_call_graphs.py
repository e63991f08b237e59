"""callers, tree, graph and the text exports, against the stacks that the SQL views hold."""
import csv
import io
import itertools
import os
import re
import shlex
import signal
import subprocess

import pytest

import harness
from exported import (documented_answers, export, functions, inside, read_callgrind, read_folded,
                      read_gprof, read_json, read_pprof, tally, under, weighed_stacks)
from harness import PROFCTL, profctl, refusal
from test_pictures import Page

OURS = ["main", "nest", "ping", "pong", "leaf", "tucked_in", "worker"]
FORMATS = ["folded", "pprof", "callgrind", "gprof", "svg", "html"]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Two recordings, for diff. Tests read the first."""
    db = tmp_path_factory.mktemp("shapes") / "profd.db"
    for _ in range(2):
        harness.record(db, harness.build("call_shapes.cpp", "-pthread"), freq=5000)
    return db


@pytest.fixture(scope="module")
def stacks(shapes):
    return weighed_stacks(shapes)


def read(db, *arguments):
    return read_json(db, *arguments, "--recording", 1, "--min-percent", 0)


def paths(nodes):
    """Each node under the functions that lead to it."""
    found = []
    for node in nodes:
        above = () if node["parent"] is None else found[node["parent"]][0]
        found.append(((*above, node["function"]), node))
    return found


def without_repeats(stack):
    return tuple(function for (function, _), _ in itertools.groupby(frame[:2] for frame in stack))


def prefixes(stacks):
    return tally((path[:end + 1], weight) for path, weight in stacks for end in range(len(path)))


def test_callers_and_graph_give_the_split_that_the_program_measured(db):
    truth = harness.printed_truth(harness.record(db, harness.build("hidden_copy.c")).stdout)
    for words, row in ((["callers", "memcpy"], r"^ *[\d.]+% +([\d.]+)% +[├└] {}_update"),
                       (["graph", "restore"], r"([\d.]+)% {{6}}{}_update \[")):
        text = profctl(*words, "--db", db).stdout
        costly, cheap = (float(re.search(row.format(name), text, re.M)[1])
                         for name in ("costly", "cheap"))
        assert costly == pytest.approx(100 * truth["costly_share"], abs=2)
        assert cheap == pytest.approx(100 - 100 * truth["costly_share"], abs=2)
    assert re.search(r"restore +hidden_copy.c:15$", profctl("callers", "--db", db, "memcpy").stdout,
                     re.M)


def test_the_tree_is_the_stacks_with_direct_recursion_as_one_node(shapes, stacks):
    nodes = paths(read(shapes, "tree")["nodes"])
    folded = [(without_repeats(stack), weight) for stack, weight in stacks.items()]
    assert tally((path, node["total_ns"]) for path, node in nodes) == prefixes(folded)
    assert +tally((path, node["self_ns"]) for path, node in nodes) == tally(folded)
    ours = [node for _, node in nodes if node["function"] in OURS]
    assert {node["function"] for node in ours if node["recursive"]} == {"nest"}
    assert {node["function"] for node in ours if node["inlined"]} == {"tucked_in"}


@pytest.mark.parametrize("name", ["leaf", "nest", "pong"])
def test_callers_are_those_of_the_outermost_call(shapes, stacks, name):
    report = read(shapes, "callers", name, "--depth", 0)
    above = [(without_repeats(stack[:functions(stack).index(name) + 1])[::-1], weight)
             for stack, weight in stacks.items() if name in functions(stack)]
    nodes = paths(report["nodes"])
    assert tally((path, node["total_ns"]) for path, node in nodes) == prefixes(above)
    assert report["total_ns"] == under(stacks, name)
    for _, node in nodes[1:]:
        assert sum(line["weight_ns"] for line in node["lines"]) == node["total_ns"]


def test_a_library_has_the_callers_that_last_entered_it(db):
    """Every stack enters libc first at its start."""
    harness.record(db, harness.build("hidden_copy.c"), freq=1000)
    report = read(db, "callers", "libc", "--depth", 1)
    assert sum(node["total_ns"] for node in report["nodes"]
               if node["function"] == "restore") == sum(
        weight for stack, weight in weighed_stacks(db).items() for frame, callee
        in itertools.pairwise(stack) if frame.function == "restore"
        and "libc.so" in (callee.module or "")) > 0
    assert report["total_ns"] == sum(
        node["total_ns"] for node in report["nodes"] if node["depth"] == 0)


def test_the_newest_recording_with_the_library_is_read(db):
    for program in harness.build("call_shapes.cpp", "-pthread"), "true":
        harness.record(db, program)
    name = harness.build("call_shapes.cpp", "-pthread").name
    assert read_json(db, "tree", name)["recordings"][0]["id"] == 1


def test_many_calls_under_a_deep_recursion_take_little_memory(db):
    harness.run("gcc", "-I", harness.WORKLOADS, "-x", "c", "-", input="""
        #include "burn.h"
        #include <stdlib.h>
        void leaf(void) { for (int i = 0; i < 20000; i++); }
        void walk(int depth) {
            if (!depth) leaf();
            else if (depth == 30) while (cpu_now() < 0.8) walk(depth - 1);
            else if (random() & 1) walk(depth - 1);
            else walk(depth - 1);
        }
        int main(void) { walk(1500); }""")
    harness.record(db, "./a.out", freq=5000)
    text = harness.run("prlimit", f"--data={30 << 20}", PROFCTL, "callers", "--db", db,
                       "leaf").stdout
    assert "walk (recursive)" in text


def test_a_huge_tree_is_printed_in_little_memory(db):
    """As JSON values, a node takes over a kilobyte."""
    harness.record(db, harness.build("random_stacks.c"), 0.1, freq=3000)
    text = harness.run("prlimit", f"--data={50 << 20}", PROFCTL, "tree", "--db", db, "--json",
                       "--min-percent", 0).stdout
    assert text.count('"depth"') > 40_000 and text.endswith("]\n}\n")


def test_depth_and_min_percent_prune_the_tree(shapes):
    nodes = read(shapes, "tree", "main", "--depth", 1)["nodes"]
    assert {node["depth"] for node in nodes} == {0, 1}
    tree = read_json(shapes, "tree", "main", "--recording", 1, "--min-percent", 20)
    assert [node["function"] for node in tree["nodes"] if node["depth"] == 1] == [
        node["function"] for node in nodes
        if node["depth"] == 1 and node["total_ns"] >= tree["total_ns"] / 5]


def test_the_graph_counts_a_sample_once_in_a_function_and_in_an_arc(shapes, stacks):
    entries = {entry["function"]: entry for entry in read(shapes, "graph")["entries"]}
    arcs = tally((arc, weight) for stack, weight in stacks.items()
                 for arc in set(itertools.pairwise((None, *without_repeats(stack)))))
    for name in OURS:
        entry = entries[name]
        assert (entry["total_ns"], entry["self_ns"]) == (under(stacks, name), inside(stacks, name))
        for side, end in ("callers", 1), ("callees", 0):
            assert tally((arc["function"], arc["total_ns"]) for arc in entry[side]) == {
                arc[1 - end]: weight for arc, weight in arcs.items() if arc[end] == name}


def test_the_graph_refers_to_its_entries_by_rank(shapes):
    report = read(shapes, "graph")
    entries = report["entries"]
    assert [entry["rank"] for entry in entries] == list(range(1, len(entries) + 1))
    assert all(entries[arc["rank"] - 1]["function"] == arc["function"]
               for entry in entries for arc in entry["callees"])
    assert report["missing_symbols"] == read_json(
        shapes, "report", "--recording", 1)["missing_symbols"]


def test_functions_that_call_each_other_are_one_cycle(shapes, stacks):
    cycle, ping = read(shapes, "graph", "ping")["entries"]
    assert {member["function"] for member in cycle["members"]} == {"ping", "pong"}
    assert cycle["cycle"] == ping["cycle"] and cycle["total_ns"] == under(stacks, "ping", "pong")
    assert cycle["self_ns"] == inside(stacks, "ping") + inside(stacks, "pong")
    assert sum(arc["total_ns"] for arc in cycle["callers"]) == cycle["total_ns"]
    assert sum(arc["total_ns"] for arc in cycle["callees"]) == cycle["total_ns"] - cycle["self_ns"]
    assert "as a whole>" in profctl("graph", "--db", shapes, "ping").stdout


def test_the_documented_queries_agree_with_the_verbs_on_real_recordings(shapes):
    _, _, _, callees, modules, threads, cores, _, grown, _ = (
        [line.rsplit("|", 1) for line in answer] for answer in documented_answers(shapes)[:10])

    def agree(answer, pairs, margin=1e-6):
        assert tally((key, float(value)) for key, value in answer) == pytest.approx(
            +tally(pairs), abs=margin)
    agree(callees, ((node["function"] or "", node["total_ns"] / 1e6)
                    for node in read(shapes, "tree", "main")["nodes"] if node["depth"] == 1))
    report = read_json(shapes, "report", "--recording", 1, "--by", "module")
    agree(modules, ((row["module"] or "", 100 * row["self_ns"] / report["weight_ns"])
                    for row in report["rows"]), margin=0.051)
    agree(threads, (("{pid}|{tid}|{comm}".format(**row), row["weight_ns"] / 1e6) for row in
                    read_json(shapes, "report", "--recording", 1, "--by", "thread")["rows"]))
    agree(((key.rsplit("|", 1)[0], new_ms) for key, new_ms in grown if float(new_ms)),
          ((row["function"] or "", row["own_ns"] / 1e6)
           for row in read_json(shapes, "report", "--recording", 2)["rows"]))
    assert sum(float(count) for _, count in cores) == pytest.approx(
        report["weight_ns"] / 1e8, abs=0.0051 * len(cores))


def without(stack, unwanted):
    return stack[:1] + tuple(frame for frame in stack[1:] if not unwanted(frame))


# Each gives what becomes of a stack, and the samples to start from.
SELECTIONS = {
    "--focus pong": (lambda stack: "pong" in functions(stack) and stack, "1"),
    "--exclude nest": (lambda stack: "nest" not in functions(stack) and stack, "1"),
    "--charge nest --charge tucked_in": (
        lambda stack: without(stack, lambda frame: frame.function in ("nest", "tucked_in")), "1"),
    "--charge kernel --state cpu": (
        lambda stack: without(stack, lambda frame: frame.module == "[kernel]"), "1"),
    "--comm worker --focus nest": (
        lambda stack: "nest" in functions(stack) and stack, "comm = 'worker'"),
}


@pytest.fixture(params=SELECTIONS)
def selection(request, shapes):
    """The options, and the stacks that they should leave."""
    change, where = SELECTIONS[request.param]
    stacks = weighed_stacks(shapes, f"recording_id = 1 AND {where}")
    return request.param.split(), tally(
        (change(stack), weight) for stack, weight in stacks.items() if change(stack))


def test_every_verb_reads_the_selected_stacks(shapes, selection):
    options, stacks = selection
    reports = {words: read_json(shapes, *words.split(), *options, "--recording", 1) for words in (
        "report", "annotate leaf", "callers leaf", "tree", "graph --min-percent 0", "explain")}
    reports["diff"] = read_json(shapes, "diff", 1, 2, *options)["old"]
    for words, report in reports.items():
        assert report["weight_ns"] == stacks.total(), words
    expected = {name: (inside(stacks, name), under(stacks, name))
                for name in OURS if under(stacks, name)}
    for rows in reports["report"]["rows"], reports["graph --min-percent 0"]["entries"]:
        assert {row["function"]: (row["self_ns"], row["total_ns"])
                for row in rows if row["function"] in OURS} == expected
    for words in "annotate leaf", "callers leaf":
        assert reports[words]["total_ns"] == under(stacks, "leaf")


def test_every_export_holds_the_selected_stacks(shapes, selection, tmp_path):
    options, stacks = selection
    files = {kind: export(shapes, kind, tmp_path / kind, *options, "--recording", 1)
             for kind in FORMATS}
    folded, pprof = read_folded(files["folded"]), read_pprof(files["pprof"])
    own, called = read_callgrind(files["callgrind"])
    seconds, _ = read_gprof(files["gprof"])
    assert pprof.total() == own.total() == stacks.total()
    assert folded.total() == read_json(shapes, "report", *options, "--recording", 1)["samples"]
    for name in OURS:
        assert own[name] == inside(stacks, name) == pytest.approx(seconds[name] * 1e9, abs=1000)
        assert called[name] == under(stacks, name)
        assert sum(weight for stack, weight in pprof.items() if name in stack) == called[name]
        for is_there in any(name in stack for stack in folded), (
                f"<title>{name}\n" in files["svg"].read_text()):
            assert is_there == (called[name] > 0), name
    page = Page(files["html"].read_text())
    assert sum(weight for _, weight in page.stacks()) == stacks.total()
    assert {each["name"]: each["self"] for each in page.data["profile"]["functions"]
            if each and each["name"] in OURS} == {name: own[name] for name in OURS if called[name]}


READERS = ["report", "report --by line", "annotate forks_at_every_level", "explain", "diff 1 2",
           "diff 1 2 --by line", "list", "callers leaf --depth 0", "callers forks_at_every_level",
           "tree --min-percent 0", "graph --min-percent 0", "graph forks_at_every_level"]


@pytest.mark.parametrize("words", READERS)
def test_every_verb_fits_80_columns(shapes, words, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = profctl(*words.split(), "--db", shapes).stdout.splitlines()
    assert len(lines) > 1 and max(map(len, lines)) <= 80


@pytest.mark.parametrize("words", READERS + ["tree --json", "sql 'SELECT * FROM samples'"] + [
    f"export --format {kind}" for kind in FORMATS])
def test_every_verb_is_quiet_when_its_pipe_closes(shapes, words):
    reader, writer = os.pipe()
    os.close(reader)
    # Python ignores SIGPIPE, and so does a child whose signals it does not restore.
    for restore, status in (True, -signal.SIGPIPE), (False, 0):
        result = subprocess.run([PROFCTL, *shlex.split(words), "--db", shapes], stdout=writer,
                                stderr=subprocess.PIPE, restore_signals=restore)
        assert (result.returncode, result.stderr) == (status, b"")
    os.close(writer)


@pytest.mark.parametrize("words, status, message", [
    ("callers laef", 1, "did you mean leaf"),
    ("graph tuckd_in", 1, "did you mean tucked_in"),
    ("tree --charge nesst", 1, "--charge: no samples in nesst in recording 2; did you mean nest"),
    ("tree --focus ping --exclude leaf --exclude main", 1, "--exclude leaf --exclude main leaves"),
    ("graph --comm worker --focus tucked_in", 1, "--focus tucked_in leaves no samples"),
    ("callers ping --comm worker", 1, "no samples in ping in recording 2 with --comm worker"),
    ("export --format pprof --tid 1", 1, "--tid 1 leaves no samples"),
    ("tree --state blocked", 1, "has only time on the CPU; record with --off-cpu"),
    ("tree --min-percent nan", 2, "--min-percent takes 0 to 100"),
    ("callers leaf --depth -1", 2, "not a number of levels"),
    ("export --format svg -o /absent/x.svg", 1, "write /absent/x.svg: No such file or directory"),
    ("export --format dot", 2, "--format takes html"),
])
def test_bad_input_gets_one_line(shapes, words, status, message):
    assert message in refusal(*words.split(), "--db", shapes, status=status)


def test_an_ambiguous_function_lists_its_meanings(db):
    harness.run("g++", "-g", "-x", "c++", "-", input="""
        namespace left { void work() { for (volatile int i = 0; i < 2e7; i = i + 1); } }
        namespace right { void work() { left::work(); } }
        int main() { right::work(); }""")
    harness.record(db, "./a.out")
    message = refusal("callers", "--db", db, "work")
    assert "ambiguous" in message and "left::work" in message and "right::work" in message
    assert "right::work" in profctl("callers", "--db", db, "left::work").stdout
    assert "right::work" in profctl("callers", "--db", db, "left::work(void (*)(int))").stdout


def test_a_narrow_heading_keeps_its_words(shapes, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = profctl("callers", "--db", shapes, "__libc_start_call_main").stdout
    assert "callers of __libc_start_call_main" in text


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failed_export_leaves_the_old_file_and_no_other(shapes, tmp_path, kind):
    """The old file fills the disk."""
    result = harness.run("unshare", "--mount", "sh", "-c", """
        mount -t tmpfs -o size=4k full "$0" && cd "$0" && echo precious >old || exit
        "$@" -o old; echo $?; "$@" -o new; echo $?; ls -A; cat old""",
                         tmp_path, PROFCTL, "export", "--db", shapes, "--format", kind)
    assert result.stdout.split() == ["1", "1", "old", "precious"]
    assert re.fullmatch("(profctl: cannot write (old|new): .*No space left.*\n){2}", result.stderr)


def test_any_name_stays_one_name(db, tmp_path):
    names = ["a;b 7", "x\ncfn=(1) y\f", "</script>", "=cmd()", "(3) z", "12 z"]
    placeholders = [f"odd{i}" * 6 for i in range(len(names))]
    (tmp_path / "odd.c").write_text('#include "burn.h"\n' + "".join(
        f"void {name}(void) {{ BURN(0.02); }}\n" for name in placeholders)
        + f"int main() {{ {'(); '.join(placeholders)}(); }}")
    harness.run("gcc", "-I", harness.WORKLOADS, "odd.c")
    # objcopy cannot give a name that holds "=", so the names are put over placeholders.
    program = (tmp_path / "a.out").read_bytes()
    for placeholder, name in zip(placeholders, names):
        program = program.replace(placeholder.encode(), name.encode().ljust(24, b"\0"))
    (tmp_path / "a.out").write_bytes(program)
    harness.record(db, "./a.out", "\nevents: none")
    printable = {re.sub("[\n\f]", "\ufffd", name) for name in names}

    assert set(names) <= {node["function"] for node in read(db, "tree")["nodes"]}
    assert printable <= set(read_callgrind(export(db, "callgrind", tmp_path / "out"))[0])
    assert printable <= {stack[-1] for stack in read_pprof(export(db, "pprof", tmp_path / "out"))}
    assert {name.replace(";", ":") for name in printable} <= {
        stack[-1] for stack in read_folded(export(db, "folded", tmp_path / "out"))}
    assert {name.replace("12 z", "'12 z'") for name in printable} <= set(
        read_gprof(export(db, "gprof", tmp_path / "out"))[0])
    table = profctl("sql", "--db", db, "--csv", "SELECT function FROM function_profile").stdout
    assert {name.replace("=cmd", "'=cmd") for name in names} <= {
        field for row in csv.reader(io.StringIO(table)) for field in row}
    for verb in "tree", "graph":
        assert all(name in profctl(verb, "--db", db).stdout for name in printable)


def test_events_are_counted_and_never_shown_as_time(db, tmp_path):
    profctl("record", "--db", db, "--event", "page-faults", "--", harness.build("faults.c"))
    faults = weighed_stacks(db).total()
    for words in ["tree"], ["graph"], ["callers", "touch_often"]:
        report = read_json(db, *words)
        assert (report["weight_ns"], report["weight_events"]) == (None, faults)
        assert f"{faults:,} page faults" in profctl(*words, "--db", db).stdout
    assert "\nevents: page_faults\n" in export(db, "callgrind", tmp_path / "out").read_text()
    assert read_gprof(export(db, "gprof", tmp_path / "out"))[0].total() == faults
    assert "seconds" not in (tmp_path / "out").read_text()
