"""Stripped Go programs keep their names and lines."""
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
