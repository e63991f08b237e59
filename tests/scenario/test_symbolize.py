"""profctl symbolize: its interface, and names and lines with gcc and clang."""
import json
import os
import random
import re
import shutil
import subprocess

import pytest

from harness import PROFCTL, WORKLOADS, build, profctl, refusal, run
from symbols import (addresses_in, as_input, differences_from_llvm, disassemble, frames, line_of,
                     outermost, symbolize)

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
CXX_COMPILERS = ["g++", "clang++"]


def all_frames(binary, pattern):
    return [frame for chain in frames(binary, addresses_in(binary, pattern)) for frame in chain]


def test_an_inlined_address_gives_the_line_of_each_call():
    program = build("inlines.c")
    (address,) = [each.address for each in disassemble(program)
                  if each.function == "exported" and "$0x5eed" in each.text]
    (chain,) = frames(program, [address])
    assert [(frame["function"], frame["line"], frame["inlined"]) for frame in chain] == [
        ("inner", line_of("inlines.c", "innermost"), True),
        ("middle", line_of("inlines.c", "calls inner"), True),
        ("exported", line_of("inlines.c", "calls middle"), False)]
    assert {frame["file"] for frame in chain} == {str(WORKLOADS / "inlines.c")}
    text = profctl("symbolize", program, f"{address:x}").stdout
    assert f"inner at {WORKLOADS}/inlines.c:{chain[0]['line']}\n" in text
    assert text.count("inlined into") == 2


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_lines_and_chains_are_those_of_llvm_symbolizer(compiler):
    program = build("names.cpp", compiler=compiler)
    assert differences_from_llvm(program, addresses_in(program, "^_Z[^@]*$|^main")) == []


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_cxx_names_are_qualified_and_have_no_parameters(compiler):
    program = build("names.cpp", compiler=compiler)
    assert outermost(program, "Ledger") == {"shop::Ledger<int>::total"}
    assert outermost(program, "shop5label") == {"shop::label"}
    assert {frame["function"] for frame in all_frames(program, "unseen")} == {
        "(anonymous namespace)::unseen", "(anonymous namespace)::Hidden::scramble"}
    names = {frame["function"] for frame in all_frames(program, "^_Z[^@]*$|^main")}
    assert len({name for name in names if re.fullmatch(r"main::.*::operator\(\)", name)}) == 2


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_own_code_leaves_out_headers_stubs_and_start_up(compiler):
    program = build("names.cpp", compiler=compiler)
    in_main = {(frame["file"], frame["own"]) for frame in all_frames(program, "^main$")}
    assert {file for file, own in in_main if own} == {str(WORKLOADS / "names.cpp")}
    assert "/usr/include/c++/12/bits/stl_vector.h" in {file for file, own in in_main if not own}
    assert not any(frame["own"] for frame in all_frames(program, "@plt$|^_start$|^frame_dummy$"))


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_a_lambda_is_own_code_and_an_implicit_copy_is_not(compiler):
    found = all_frames(build("names.cpp", compiler=compiler), "^_Z[^@]*$")
    assert {frame["own"] for frame in found if frame["function"] == "shop::Order::Order"} == {False}
    comparison = line_of("names.cpp", "auto descending")
    assert {frame["own"] for frame in found
            if frame["line"] == comparison and frame["file"].endswith("names.cpp")} == {True}


def test_a_system_library_is_not_own_and_goes_by_its_public_names():
    (address,) = [int(line.split()[0], 16) for line in run("nm", "-D", LIBC).stdout.splitlines()
                  if " malloc@@" in line]
    ((frame,),) = frames(LIBC, [address])
    assert (frame["function"], frame["file"], frame["own"]) == ("malloc", "malloc/malloc.c", False)


def test_an_executable_without_lines_is_own_wherever_it_is_installed():
    compiler = run("gcc", "-print-prog-name=cc1").stdout.strip()
    (address,) = [int(line.split()[0], 16) for line in run("nm", "-D", compiler).stdout.splitlines()
                  if line.endswith(" T main")]
    assert compiler.startswith("/usr/lib/")
    assert frames(compiler, [address])[0][-1]["own"]


def test_a_static_libc_is_not_own():
    program = build("inlines.c", "-static")
    assert {frame["own"] for frame in all_frames(program, "^_int_malloc$")} == {False}
    assert {frame["own"] for frame in all_frames(program, "^exported$")} == {True}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_clones_are_charged_to_their_source_function(debug):
    program = build("inlines.c", "-fipa-cp-clone", debug)
    assert outermost(program, r"^checked\.cold") == {"checked"}
    assert outermost(program, r"^scaled\.constprop") == {"scaled"}


@pytest.mark.parametrize("flags", [(), ("-fcf-protection", "-Wl,-z,ibtplt")])
def test_stubs_are_named_as_objdump_names_them(flags):
    program = build("inlines.c", *flags)
    stubs = [each for each in disassemble(program) if each.function.endswith("@plt")]
    assert len(stubs) >= 8
    assert [chain[0]["function"] for chain in frames(program, [each.address for each in stubs])] \
        == [each.function for each in stubs]


def test_a_stripped_static_function_has_a_start_and_not_its_neighbours_name():
    library = build("inlines.c", "-shared", "-fPIC", "-fno-toplevel-reorder")
    addresses = addresses_in(library, "^unexported$")
    assert addresses_in(library, "^exported$")[-1] < addresses[0]
    run("strip", "-o", "stripped.so", library)
    assert {(answer["frames"][0]["function"], answer["function_start"])
            for answer in symbolize("stripped.so", addresses)} == {(None, hex(addresses[0]))}
    result = profctl("symbolize", "stripped.so", hex(addresses[-1]))
    assert f"stripped.so+{addresses[0]:#x}" in result.stdout
    assert "rebuild it with -g" in result.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_discarded_function_lends_no_line_to_live_code(tmp_path, compiler, version):
    statements = "".join(f"    sink = sink * {i} + (sink >> 3);\n" for i in range(700))
    source = tmp_path / "dead.c"
    source.write_text("volatile long sink;\nint main(void) { return sink * 3; }\n"
                      f"void dead(void)\n{{\n{statements}}}\n")
    run(compiler, "-O2", version, "-ffunction-sections", "-Wl,--gc-sections", "-o", "dead", source)
    code = disassemble("dead")
    found = {(each.function == "main", frame["line"], frame["function"] == "dead")
             for each, chain in zip(code, frames("dead", [each.address for each in code]))
             for frame in chain}
    assert found == {(True, 2, False), (False, None, False)}


def test_an_address_outside_the_code_is_all_unknown():
    (answer,) = symbolize(build("inlines.c"), [2**64 - 1])
    assert answer["part"] is None
    (frame,) = answer["frames"]
    assert [frame[key] for key in ("function", "symbol", "file", "line")] == [None] * 4


def test_each_line_of_input_is_answered_before_the_next_comes():
    program = build("inlines.c")
    with subprocess.Popen(["timeout", "120", PROFCTL, "symbolize", "--json", program], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for name in ("main", "exported"):
            print(hex(addresses_in(program, f"^{name}$")[0]), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["frames"][-1]["function"] == name


def test_long_input_keeps_its_order_and_needs_no_final_newline():
    program = build("inlines.c")
    addresses = random.Random(1).choices(addresses_in(program, "exported"), k=50000)
    output = profctl("symbolize", program, input=as_input(addresses).rstrip()).stdout
    assert [int(line.split()[0], 16) for line in output.splitlines() if line[0] == "0"] == addresses


def test_a_hostile_path_stays_text(tmp_path):
    folder = tmp_path / os.fsdecode(b'a "b;\\\x1b[2J\xff')
    folder.mkdir()
    shutil.copy(WORKLOADS / "inlines.c", folder)
    run("gcc", "-O2", "-g", "-o", tmp_path / "program", "inlines.c", cwd=folder)
    address = addresses_in("program", "^exported$")[0]
    assert frames("program", [address])[0][-1]["file"] == \
        f'{tmp_path}/a "b;\\\x1b[2J\ufffd/inlines.c'
    assert "\x1b" not in profctl("symbolize", "program", hex(address)).stdout


def test_bad_input_gets_one_line_with_a_remedy(tmp_path):
    program = build("inlines.c")
    (tmp_path / "empty").touch()
    os.mkfifo("pipe")
    assert "No such file" in refusal("symbolize", "absent", "10")
    for path in ("empty", WORKLOADS / "inlines.c"):
        assert "ELF file; name a program" in refusal("symbolize", path, "10")
    for path in ("pipe", "."):
        assert "regular file" in refusal("symbolize", path, "10")
    assert "not a linked binary" in refusal("symbolize", build("inlines.c", "-c"), "10")
    assert "not a folder" in refusal("symbolize", "--debug-dir", "absent", program, "10")
    for word in ("main", "0x", "1" * 17):
        assert "hexadecimal" in refusal("symbolize", program, word, status=2)
    assert "hexadecimal" in refusal("symbolize", program, input="z" * 300000, status=2)
    assert "not text" in refusal("symbolize", program, input="10\0", status=2)
    assert "needs BINARY" in refusal("symbolize", status=2)
