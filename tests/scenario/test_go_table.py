"""Both layouts of .gopclntab give names, lines and inlined calls in a stripped file."""
import json

import pytest

import harness

TEXT = 0x500000


@pytest.mark.parametrize("layout", ["GO_1_18", "GO_1_20"])
def test_an_inlined_call(layout):
    program = harness.build("go_table.S", f"-D{layout}", "-nostdlib", "-static", "-s",
                            f"-Wl,-Ttext={TEXT:x}")
    output = harness.profctl("symbolize", "--json", program, hex(TEXT), hex(TEXT + 14)).stdout
    found = [[(frame["function"], frame["file"], frame["line"]) for frame in answer["frames"]]
             for answer in map(json.loads, output.splitlines())]
    assert found == [[("main.caller", "/src/main.go", 10)],
                     [("main.helper", "/src/main.go", 21), ("main.caller", "/src/main.go", 12)]]
