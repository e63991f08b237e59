"""Recordings of other languages and of real JITs have complete stacks and right names."""
import contextlib
import os
import re

import pytest

import stepping
from harness import WORKLOADS, build, query, record, run, value
from recorded import callers, complete_share, line_of, names, stacks, through

NODE, JAVA = "/usr/bin/node", "/usr/bin/java"


def assert_hot_line(db, source, function):
    ((file, line),) = query(db, "SELECT file, line FROM line_profile ORDER BY own_ns DESC LIMIT 1")
    assert (file, line) == (str(WORKLOADS / source), line_of(source, "the hot line"))
    assert complete_share(db) >= 0.99
    return through(stacks(db), function)


@pytest.mark.parametrize("mangling", ["-Copt-level=2", "-Csymbol-mangling-version=v0"])
def test_rust(db, mangling):
    run("/usr/bin/rustc", "-g", "-Copt-level=2", mangling, WORKLOADS / "busy.rs")
    record(db, "./busy")
    chains = callers(assert_hot_line(db, "busy.rs", "busy::stock::weigh"), "busy::stock::weigh")
    assert all(chain[1].startswith("busy::main::") for chain in chains)


def test_fortran(db):
    record(db, build("busy.f90", "-fno-inline", compiler="gfortran"))
    chains = callers(assert_hot_line(db, "busy.f90", "solver::relax"), "solver::relax")
    assert chains == {("solver::relax", "simulate", "main")}


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",), ("-ldflags=-linkmode=external",)],
                         ids=["plain", "stripped", "external"])
def test_go(db, flags):
    record(db, stepping.build_go("go_plain.go", *flags))
    chains = [names(stack) for stack in assert_hot_line(db, "go_plain.go", "main.weigh")]
    assert {tuple(chain[chain.index("main.weigh"):]) for chain in chains} == {
        ("main.weigh", "main.main.func1", "runtime.goexit")}


def test_gos_system_stack_leads_back_to_the_goroutine(db):
    record(db, stepping.build_go("go_system_stack.go"))
    # Until the kernel has the table, a walk has a copy of only one stack.
    late = stacks(db, "time_ns > (SELECT (min(time_ns) + max(time_ns)) / 2 FROM samples)")
    chains = [names(stack) for stack in through(late, "main.spin")]
    assert {tuple(chain[-3:]) for chain in chains} == {
        ("main.main", "runtime.main", "runtime.goexit")}


def record_jit(db, *command):
    summary = record(db, *command, freq=2000).stderr
    with contextlib.suppress(FileNotFoundError):
        os.unlink(f"/tmp/perf-{value(db, 'SELECT max(pid) FROM processes')}.map")
    return summary


def assert_jit_over_native(db, hot, caller, native):
    """Most time is in `hot`, and its stacks go on through the runtime to the thread's start."""
    counts = stacks(db)
    chains = {stack: " < ".join(name or "?" for name in names(stack)) for stack in counts}
    in_hot = sum(counts[stack] for stack in counts if re.search(hot, chains[stack]))
    shape = f"({hot}).*({caller}).*({native}).* < _*(start|clone3?)$"
    whole = sum(counts[stack] for stack in counts if re.search(shape, chains[stack]))
    assert in_hot > counts.total() / 2, list(chains.values())[:5]
    assert whole >= 0.99 * in_hot, [chains[stack] for stack, _ in counts.most_common(3)]


def test_node(db):
    record_jit(db, NODE, "--perf-basic-prof", "--no-turbo-inlining", WORKLOADS / "spinner.js")
    assert_jit_over_native(db, r"\bmix ", r"\bdrive |InterpreterEntry", "node::Start")


def test_java(db):
    run("/usr/bin/javac", "-d", ".", WORKLOADS / "Spinner.java")
    record_jit(db, JAVA, "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
               "-XX:+DumpPerfMapAtExit", "-XX:-Inline", "Spinner")
    assert_jit_over_native(db, r"Spinner\.mix", r"Spinner\.main|Interpreter", "JavaCalls::call")


def test_a_jit_without_a_perf_map_gets_its_own_remedy(db):
    summary = record_jit(db, NODE, WORKLOADS / "spinner.js")
    assert re.search(r"in \[jit\], .* wrote no /tmp/perf-\d+.map; run node with --perf", summary)
