"""Runs programs under tests/tools/single_step, which checks the unwinder at every instruction."""
import functools
import os

import harness

# Functions without CFI, in shapes whose every instruction can be followed.
NO_CFI = ("-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-DPLAIN_FRAMES")


def step(start, program, **options):
    """The number of steps, and a (short or wrong, walk, place) for each fault."""
    result = harness.run(harness.BUILD / "tests/tools/single_step", start, program, **options)
    *faults, total = result.stdout.splitlines()
    return int(total.removeprefix("steps ")), [tuple(fault.split(" ", 2)) for fault in faults]


def assert_exact(start, program, at_least=2000, **options):
    steps, faults = step(start, program, **options)
    assert faults == []
    assert steps >= at_least


@functools.cache
def build_go(source, *flags):
    cache = harness.BUILD / "go-cache"
    program = cache / "-".join((source, *flags)).replace(" ", "").replace("=", "")
    harness.run("go", "build", "-o", program, *flags, harness.WORKLOADS / source,
                env=os.environ | {"GOCACHE": str(cache), "GOPATH": str(cache), "GOPROXY": "off"})
    return program
