"""The single-step check of the unwinder, across compilers, linkers and kinds of code."""
import os

import pytest

import harness
import stepping

each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])
each_level = pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])


# A linker adds only stubs and start-up code, so each meets each compiler once.
@each_compiler
@pytest.mark.parametrize("level, linker", [("-O0", "mold"), ("-O2", "lld"), ("-Os", "bfd")])
def test_compiled_code(compiler, level, linker):
    flags = (level, f"-fuse-ld={linker}", "-fstack-clash-protection", "-fstack-protector-strong")
    stepping.assert_exact("entry", harness.build("frames.c", *flags, "-s", compiler=compiler))


@each_compiler
@each_level
@pytest.mark.parametrize("symbols", ["-g0", "-s"])
def test_code_without_cfi(compiler, level, symbols):
    program = harness.build("frames.c", level, symbols, *stepping.NO_CFI, compiler=compiler)
    stepping.assert_exact("entry", program)


@pytest.mark.parametrize("flags", [
    "-static -s",
    "-static-pie -s",
    "-no-pie -fno-pie",
    "-fcf-protection -Wl,-z,ibtplt",
    "-fcf-protection -fuse-ld=lld -Wl,-z,force-ibt",
    "-fno-asynchronous-unwind-tables",  # with -g, the CFI goes to .debug_frame
    "-fno-asynchronous-unwind-tables -gz",
])
def test_other_builds(flags):
    stepping.assert_exact("entry", harness.build("frames.c", *flags.split()))


def test_a_throw_has_right_callers_or_none():
    steps, faults = stepping.step("trap", harness.build("throws.cpp"))
    assert steps >= 10000
    assert {kind for kind, _, _ in faults} == {"short"}, faults
    assert all("libgcc_s" in place for _, _, place in faults)


def test_libgmp():
    stepping.assert_exact("entry", harness.build("big_numbers.c", "-lgmp"),
                          env=os.environ | {"LD_BIND_NOW": "1"})


@pytest.mark.parametrize("flags", [
    (),
    ("-ldflags=-s -w",),
    ("-buildmode=pie", "-ldflags=-s -w"),
    ("-buildmode=pie", "-ldflags=-s -w -linkmode=external -extldflags=-fuse-ld=lld"),
], ids=["plain", "stripped", "pie", "lld"])
def test_go(flags):
    stepping.assert_exact("trap", stepping.build_go("go_frames.go", *flags), at_least=300,
                          env=os.environ | {"GODEBUG": "asyncpreemptoff=1"})
