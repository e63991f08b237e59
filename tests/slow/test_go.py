"""Stripped Go programs keep their names and lines."""
import collections
import json
import re

import pytest

import harness
import stepping

STRIPPED = "-ldflags=-s -w"


def symbolize(program, addresses):
    output = harness.profctl("symbolize", "--json", program, input="\n".join(addresses)).stdout
    return [json.loads(line)["frames"] for line in output.splitlines()]


def test_lines_agree_with_gos_own_tool():
    program = stepping.build_go("go_frames.go", STRIPPED)
    listing = harness.run("objdump", "-d", "--no-show-raw-insn", program).stdout
    addresses = re.findall(r"^ +([0-9a-f]+):\t(?!int3)", listing, re.MULTILINE)[::7]
    lines = harness.run("go", "tool", "addr2line", program, input="\n".join(addresses)).stdout
    expected = list(zip(lines.splitlines()[::2], lines.splitlines()[1::2]))
    found = [(frames[-1]["function"], f"{frames[0]['file']}:{frames[0]['line']}")
             for frames in symbolize(program, addresses)]
    assert len(found) > 10000
    assert found == expected


@pytest.mark.parametrize("flags", [
    (STRIPPED,),
    ("-buildmode=pie", STRIPPED),
    ("-buildmode=pie", STRIPPED + " -linkmode=external -extldflags=-fuse-ld=lld"),
], ids=["plain", "pie", "lld"])
def test_inlined_calls_have_their_own_frames(flags):
    program = stepping.build_go("go_frames.go", *flags)
    listing = harness.run("objdump", "-d", "--no-show-raw-insn", program).stdout
    products = re.findall(r"^ +([0-9a-f]+):\timul +\$0x12345,", listing, re.MULTILINE)
    source = (harness.WORKLOADS / "go_frames.go").read_text().splitlines()
    expected = [("main." + line.split("// in ")[1], number, True)
                for number, line in enumerate(source, 1) if "// in " in line]
    assert expected in [[(frame["function"], frame["line"], frame["own"]) for frame in frames]
                        for frames in symbolize(program, products)]


def test_a_busy_runtime_has_complete_stacks(db):
    harness.record(db, stepping.build_go("go_busy.go", STRIPPED), freq=5000)
    stacks = collections.defaultdict(list)
    for stack, function in harness.query(
            db, "SELECT stack_id, function FROM stack_frames "
                "WHERE stack_id IN (SELECT stack_id FROM samples) ORDER BY stack_id, depth"):
        stacks[stack].append(function)

    whole = [names for names in stacks.values() if names[-1] == "runtime.goexit"]
    for function in ("main.spin", "main.recurse", "runtime.asmcgocall", "runtime.systemstack",
                     "__vdso_clock_gettime"):
        assert any(function in names for names in whole), function

    # Until the kernel has the table, a walk has a copy of only one stack. gogo has no caller.
    switches = {"runtime.systemstack", "runtime.asmcgocall", "runtime.cgocallback", "time.now",
                "runtime.nanotime1", "runtime.sigreturn", "__restore_rt", "gogo"}
    assert {names[-2] for names in stacks.values() if names[-1] == "[truncated]"} <= switches


def test_a_function_goes_by_its_name_without_the_package(db, tmp_path):
    (tmp_path / "spin.go").write_text("""package main
        var sum int
        func work() { for i := 0; i < 100000000; i++ { sum += i } }
        func main() { work() }""")
    harness.run("go", "build", "-o", "spin", "spin.go")
    harness.record(db, "./spin")
    annotation = harness.profctl("annotate", "--db", db, "--json", "work").stdout
    assert json.loads(annotation)["name"] == "main.work"
