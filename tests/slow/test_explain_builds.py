"""explain's findings about how a program was built and started, each beside its absence."""
from pathlib import Path

import pytest

from explained import costs, findings
from harness import WORKLOADS, build, query, record


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-Og", "-O1", "-Os", "-O2"])
def test_only_a_build_without_optimization_is_called_so(db, compiler, level):
    program = build("slips.cpp", level, "-fno-omit-frame-pointer", compiler=compiler)
    record(db, program, "try", "inline_library", freq=3000)
    assert ("unoptimized" in costs(db)) == (level == "-O0")


def test_an_unoptimized_build_is_known_without_debug_information(db):
    record(db, build("call_overhead.cpp", "-O0", "-g0"), 100)
    assert costs(db) == ["unoptimized"]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_many_short_processes_pay_for_dynamic_linking_unless_static(db, flags):
    loop = 'for i in $(seq 300); do "$0"; done'
    record(db, "sh", "-c", loop, build("slips.cpp", *flags))
    assert ("dynamic_linking" in costs(db, "--comm", "slips")) == (not flags)


@pytest.mark.parametrize("flags, remedy", [(("-s",), "strip"), (("-g0",), "-g"), ((), None)])
def test_missing_symbols_come_with_the_way_to_get_them(db, flags, remedy):
    record(db, build("call_overhead.cpp", *flags), 100)
    found = findings(db).get("missing_symbols")
    assert remedy in found["remedy"] if remedy else found is None


@pytest.mark.parametrize("flags", [(), ("--perf-basic-prof",)])
def test_a_jit_without_names_needs_a_flag(db, flags):
    record(db, "node", *flags, WORKLOADS / "spinner.js", freq=1000)
    for (pid,) in query(db, "SELECT pid FROM processes") if flags else ():
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    found = findings(db).get("unnamed_jit")
    assert found is None if flags else "--perf-basic-prof" in found["remedy"]
