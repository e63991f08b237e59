"""Stacks that break other unwinders, sampled for real."""
import bisect
import collections
import os
import time
from pathlib import Path

import pytest

from harness import build, profctl, query, record, value
from recorded import (callers, complete_share, line_of, names, ready, recording, stacks, through,
                      wait_until)


def shape(db, name, *flags, compiler=None):
    record(db, build("stack_shapes.c", *flags, compiler=compiler), name)
    return stacks(db)


def test_short_processes_keep_their_stacks_and_lines(db):
    program = build("burn.c", "-pie", "-fPIE")
    record(db, "sh", "-c", f"seq 200 | xargs -P2 -I_ {program} 0.03", freq=1000)
    counts = stacks(db, "comm = 'burn'")
    assert callers(counts, "hot") == {("hot", "main")}
    assert through(counts, "hot").total() > 0.95 * 200 * 30
    assert value(db, "SELECT count(*) FROM processes WHERE argv = ?", f"{program} 0.03") == 200
    assert query(db, "SELECT line FROM line_profile ORDER BY own_ns DESC LIMIT 1") == [
        (line_of("burn.c", "the hot line"),)]


def test_a_child_that_outlives_its_parent_is_sampled_under_its_own_pid(db):
    child = int(record(db, build("lives.c"), "orphan").stdout)
    assert callers(stacks(db, "pid = ?", child), "survivor") == {("survivor", "main")}
    assert value(db, "SELECT sum(weight_ns) FROM samples WHERE pid = ?", child) > 1.4e9


def test_a_worker_is_sampled_after_its_leader_has_exited(db):
    with ready(build("lives.c")) as target:
        profctl("record", "--db", db, "--pid", target.pid, "--freq", 10000)
    ((chain),) = callers(stacks(db), "survivor")
    assert chain[:2] == ("survivor", "start_thread")


def test_a_signal_handlers_stack_goes_on_at_the_interrupted_address(db):
    counts = shape(db, "in_signal")
    assert callers(counts, "hot") == {
        ("hot", "handler", "__restore_rt", "interrupted", "in_signal", "main")}
    (address,) = {f.address for stack in through(counts, "hot") for f in stack
                  if f.function == "interrupted"}
    assert f"{address:016x} t interrupted" in os.popen(f"nm {build('stack_shapes.c')}").read()


def test_a_handler_on_its_own_stack_reaches_the_interrupted_code(db):
    # A copy holds one stack, so the samples from before the tables are loaded end at the signal.
    counts = shape(db, "on_signal_stack")
    late = stacks(db, "time_ns > (SELECT avg(time_ns) FROM samples)")
    assert callers(late, "hot") == {("hot", "handler", "__restore_rt", "interrupted", "in_signal",
                                     "on_signal_stack", "main")}
    assert all("interrupted" in names(stack) for stack in through(counts, "hot"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name, chain, flags", [
    ("ends_in_call", ("never_returns", "ends_in_call"), []),
    ("deep", ("recurse",) * 1000 + ("deep",), []),
    ("over_aligned", ("over_aligned",), []),
    ("over_aligned", ("over_aligned",), ["-fstack-clash-protection"]),
], ids=lambda part: part if isinstance(part, str) else "")
def test_odd_frames_are_walked_exactly(db, compiler, name, chain, flags):
    counts = shape(db, name, *flags, compiler=compiler)
    assert callers(counts, "hot") == {("hot", *chain, "main")}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flag", ["-fstack-clash-protection", "-fno-stack-clash-protection"])
def test_a_frame_of_200_kb_is_walked_exactly(db, compiler, flag):
    program = build("stack_shapes.c", flag, compiler=compiler)
    chain = ("hot", "large_frame", "main")
    record(db, program, "large_frame", freq=1000)
    assert callers(stacks(db), "hot") == {chain}

    def samples_after(time_ns):
        return value(db, "SELECT count(*) FROM samples WHERE comm = ? AND time_ns > ?",
                     program.name, time_ns)

    # At 10 kHz its copies are 2 GB a second until the table is loaded, and may be cut short.
    # Stacks that have reached the store show that the table is there.
    began_ns = time.time_ns()
    with recording(db, "--freq", 10000, "--", "sh", "-c",
                   f"until [ -e stop ]; do {program} large_frame; done") as recorder:
        wait_until(lambda: samples_after(began_ns) > 1000)
        loaded_ns = time.time_ns()
        wait_until(lambda: samples_after(loaded_ns) > 1000)
        Path("stop").touch()
        assert recorder.wait() == 0
    assert callers(stacks(db, "time_ns > ?", loaded_ns), "hot") == {chain}
    for stack in through(stacks(db), "hot"):
        assert names(stack)[names(stack).index("hot"):][:3] in (
            list(chain), [*chain[:2], "[truncated]"], [chain[0], "[truncated]"])


def test_a_stack_past_the_depth_limit_is_marked_and_counted(db):
    counts = through(shape(db, "too_deep"), "hot")
    assert {names(stack)[-1] for stack in counts} == {"[truncated]"}
    assert min(map(len, counts)) > 2048
    assert value(db, "SELECT truncated FROM recordings") >= counts.total()


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_plt_stub_keeps_its_caller(db, linker):
    stub = "__libc_current_sigrtmin@plt"
    assert callers(shape(db, "through_plt", f"-fuse-ld={linker}"), stub) == {
        (stub, "through_plt", "main")}


def test_the_vdso_libc_and_their_caller_are_all_named(db):
    counts = shape(db, "in_vdso")
    in_vdso = [s for s in counts if s[0].module == "[vdso]" and "wall_now" in names(s)]
    assert sum(counts[stack] for stack in in_vdso) > 100
    for stack in in_vdso:
        assert all(names(stack)) and names(stack)[-1] == "_start"
        assert "clock_gettime" in next(f.function for f in stack if "libc" in f.module)


def test_kernel_frames_are_named_above_a_complete_user_stack(db):
    counts = shape(db, "in_kernel")
    assert complete_share(db) >= 0.999
    assert {chain[-2:] for chain in callers(counts, "vfs_read")} >= {("in_kernel", "main")}
    faults = [s for s in through(counts, "handle_mm_fault") if "in_kernel" in names(s)]
    lines = {next(f for f in stack if f.module != "[kernel]").line for stack in faults}
    assert line_of("stack_shapes.c", "the page fault") in lines
    # An address counts from the kernel's start, and so does not tell where that is.
    assert value(db, "SELECT min(address) FROM stack_frames WHERE module = '[kernel]'") >= 0


def test_kernel_names_agree_with_the_kernels_own_list(db):
    record(db, build("stack_shapes.c"), "in_kernel")
    listed = collections.defaultdict(set)
    for line in Path("/proc/kallsyms").read_text().splitlines():
        pointer, _, name, *module = line.split()
        if not module:
            listed[int(pointer, 16)].add(name)
    starts = sorted(listed)
    start, end = (next(at for at in starts if mark in listed[at]) for mark in ("_stext", "_etext"))
    leaves = query(db, """SELECT DISTINCT address, symbol FROM stack_frames
        WHERE module = '[kernel]' AND depth = 0 AND address < ?""", end - start)
    assert len(leaves) >= 20
    for address, symbol in leaves:
        assert symbol in listed[starts[bisect.bisect(starts, start + address) - 1]]


@pytest.mark.parametrize("arguments, name", [
    (["early"], "LazyCompile:*generated file.js:7"),
    (["late"], "LazyCompile:*generated file.js:7"),
    (["early", "65534"], None),
    (["none"], None),
], ids=["map first", "map at exit", "another user's map", "no map"])
def test_generated_code_is_walked_and_named_by_its_own_map_only(db, arguments, name):
    result = record(db, build("jit.c"), *arguments)
    for path in result.stdout.split():
        os.unlink(path)
    counts = stacks(db)
    assert callers(counts, "hot") == {("hot", name, "main")}
    assert {s[names(s).index("hot") + 1].module for s in through(counts, "hot")} == {"[jit]"}
