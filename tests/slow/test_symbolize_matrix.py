"""Names and lines across compilers, linkers and languages, and on large binaries."""
import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROFCTL, WORKLOADS, build, query, run
from recorded import callers, stacks
from symbols import (addresses_in, as_input, differences_from_llvm, disassemble, frames, outermost,
                     split_off, symbolize)

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
CXX_FUNCTIONS = "^_Z[^@$]*$|^main"
each_compiler = pytest.mark.parametrize("compiler", ["g++", "clang++-14", "clang++-16"])


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_rust(*flags):
    run("/usr/bin/rustc", "-O", "-g", *flags, "-o", "inventory", WORKLOADS / "inventory.rs")
    return "inventory"


def assert_large_binary_agrees(binary):
    code = disassemble(binary, "-j", ".text")
    addresses = [each.address for each in random.Random(1).sample(code, 20000)]
    assert sum(chain[0]["line"] is not None for chain in frames(binary, addresses[:200])) > 100
    differences = differences_from_llvm(binary, addresses)
    print(f"{binary}: {len(differences)} of {len(addresses)} addresses differ")
    assert len(differences) <= 20, differences[:3]


@pytest.mark.parametrize("binary", ["/usr/bin/python3.11d", LIBRARIES / "libc.so.6",
                                    LIBRARIES / "libasan.so.8",
                                    LIBRARIES / "debug/libstdc++.so.6"], ids=os.path.basename)
def test_large_c_and_cxx_binaries_agree_with_llvm_symbolizer(binary):
    assert_large_binary_agrees(binary)


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0", "-Clto")])
def test_rust_agrees_with_llvm_symbolizer_and_has_readable_names(flags):
    program = build_rust(*flags)
    assert_large_binary_agrees(program)
    (name,) = outermost(program, "Shelf5weigh")
    assert name == ("<inventory::stock::Shelf>::weigh" if flags else
                    "inventory::stock::Shelf::weigh")
    addresses = [each.address for each in disassemble(program)][::47]
    own_files = {frame["file"] for chain in frames(program, addresses) for frame in chain
                 if frame["own"]}
    assert own_files == {str(WORKLOADS / "inventory.rs")}


@each_compiler
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5 -O0", "-gdwarf64", "-flto -fuse-ld=gold",
                                   "-gsplit-dwarf"])
def test_cxx_agrees_with_llvm_symbolizer(compiler, flags):
    program = build("names.cpp", *flags.split(), compiler=compiler)
    reference = build("names.cpp", compiler=compiler) if "split" in flags else None
    assert differences_from_llvm(program, addresses_in(program, CXX_FUNCTIONS), reference) == []
    assert outermost(program, "unseen") == {"(anonymous namespace)::unseen"}


def test_gcc_and_clang_objects_in_one_binary():
    run("gcc", "-O2", "-gdwarf-4", "-c", WORKLOADS / "inlines.c")
    run("clang-16", "-O2", "-g", "-o", "mixed", "inlines.o", WORKLOADS / "contiguous.c")
    assert differences_from_llvm("mixed", addresses_in("mixed", "exported|^walk")) == []
    assert outermost("mixed", "^exported|^walk") == {"exported", "walk"}


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
def test_every_linker_gives_the_same_answers(linker, kind):
    def answers(program):
        return [(answer["part"], answer["frames"]) for name in ("^exported$", "^checked$")
                for answer in symbolize(program, addresses_in(program, name))]

    program = build("inlines.c", f"-fuse-ld={linker}", kind)
    assert answers(program) == answers(build("inlines.c"))
    if kind != "-static":
        calls = [each.text.split()[1] for each in disassemble(program)
                 if each.function == "main" and each.text.startswith("call")]
        callees = {chain[-1]["function"]
                   for chain in frames(program, [int(target, 16) for target in calls])}
        assert callees == {"exported", "checked", "strtol@plt", "printf@plt"}


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
def test_folded_functions_are_marked_as_aliases(linker):
    Path("twins.c").write_text("""long first(long a) { return a * 12345 + 1; }
        long second(long a) { return a * 12345 + 1; }
        int main(int count, char **words) { return first(count) + second(count + 1); }""")
    run("gcc", "-O1", "-g", "-fno-inline", "-ffunction-sections", f"-fuse-ld={linker}",
        "-Wl,--icf=all", "-o", "twins", "twins.c")
    (answer,) = symbolize("twins", addresses_in("twins", "^first$|^second$")[:1])
    (frame,) = answer["frames"]
    assert sorted([frame["function"], *answer["aliases"]]) == ["first", "second"]
    assert frame["line"] == {"first": 1, "second": 2}[frame["function"]]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_fortran_procedures_carry_their_module(debug):
    program = build("solver.f90", debug, compiler="gfortran")
    assert outermost(program, "MOD_relax") == {"solver::relax"}
    assert differences_from_llvm(program, addresses_in(program, "MOD_relax|MAIN")) == []


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_objective_c_methods_read_as_in_the_source(debug):
    program = build("counter.m", debug, "-lobjc")
    assert outermost(program, "^_[ic]_Counter") == {"-[Counter add:times:]", "+[Counter limit]"}


def test_cxx_after_dwz_is_as_before():
    plain = build("names.cpp")
    for name in ("first", "second"):
        run("cp", plain, name)
    run("dwz", "-m", "common.debug", "first", "second")
    addresses = addresses_in(plain, CXX_FUNCTIONS)
    assert frames("first", addresses) == frames(plain, addresses)


def beside_debuginfod(commands, binary, environment):
    """Runs them once port 8002 serves the folder `served`, which has the binary's debug file.

    The server cannot be bound to one address, so it gets a network that has only loopback.
    """
    script = """ip link set lo up
        debuginfod -d :memory: -p 8002 -F served 2>server.log &
        for try in $(seq 600); do
            curl -sfo /dev/null http://127.0.0.1:8002/buildid/$1/debuginfo &&
                curl -s http://127.0.0.1:8002/metrics | grep -q '_busy{role="scan"} 0' && break
            sleep 0.1
        done
        """
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    return run("unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
               script + commands, "sh", build_id, env=environment | {"profctl": str(PROFCTL)})


def test_debuginfod_is_asked_only_when_configured(tmp_path):
    plain = build("inlines.c")
    split_off(plain, "stripped", Path("served/inlines.debug"))
    addresses = addresses_in(plain, "^exported$")
    environment = {"PATH": os.environ["PATH"], "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}

    Path("addresses").write_text(as_input(addresses))
    beside_debuginfod("""$profctl symbolize --json stripped <addresses >unconfigured
        export DEBUGINFOD_URLS=http://127.0.0.1:8002
        $profctl symbolize --json stripped <addresses >configured""", plain, environment)

    def answered(name):
        return [json.loads(line)["frames"] for line in Path(name).read_text().splitlines()]

    assert {chain[0]["function"] for chain in answered("unconfigured")} == {None}
    assert answered("configured") == frames(plain, addresses)


@pytest.mark.parametrize("fetcher", ["record", "symbolize"])
def test_a_recording_gets_debug_files_from_debuginfod_as_the_caller(public_path, db, fetcher):
    Path("served").mkdir()
    for name in "first", "second":
        shutil.copy(build("burn.c"), name)
    run("dwz", "-m", "served/common.debug", "-M", "/nowhere/common.debug", "first", "second")
    split_off("first", "stripped", Path("served/burn.debug"))
    shutil.chown(public_path, 65534)
    environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(public_path),
                   "SUDO_UID": "65534"}
    program = shutil.copy("stripped", public_path)
    fetch = "env DEBUGINFOD_URLS=http://127.0.0.1:8002 $profctl"
    calls = {"record": f"{fetch} record --db {db} -- {program} 0.3",
             "symbolize": f"$profctl record --db {db} -- {program} 0.3; rm {program}\n"
                          f"{fetch} symbolize --db {db} --recording 1"}
    summary = beside_debuginfod(calls[fetcher], "first", environment).stderr

    assert ("is stripped" in summary) == (fetcher == "symbolize")
    assert callers(stacks(db), "hot") == {("hot", "main")}
    assert query(db, "SELECT symbols FROM modules WHERE module = ?", program) == [("lines",)]
    assert not query(db, "SELECT 1 FROM module WHERE path = ? AND missing_file NOTNULL", program)
    assert [path.stat().st_uid for path in public_path.glob("*/*/debuginfo")] == [65534] * 2


def private_memory_kb(binary, addresses):
    """What profctl holds, apart from mapped files, once it has answered."""
    with subprocess.Popen([PROFCTL, "symbolize", "--json", binary], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for address in addresses:
            print(hex(address), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["frames"][0]["line"]
        status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


def test_a_hundred_addresses_in_200_mb_of_dwarf_need_only_their_units():
    types = "".join(f"struct type{i} {{ int a, b; }};\n" for i in range(3000))
    Path("unit.c").write_text(f"{types}__attribute__((used)) static int work(int a)"
                              "{ return a * 3; }\n")
    run("gcc", "-O2", "-g", "-fno-eliminate-unused-debug-types", "-c", "unit.c")
    run("ld.lld", "-shared", "-o", "huge.so", *["unit.o"] * 2000)
    size = re.search(r"\.debug_info +(\d+)", run("size", "-A", "huge.so").stdout)
    assert int(size[1]) > 200e6
    addresses = [int(line.split()[0], 16) for line in run("nm", "huge.so").stdout.splitlines()
                 if line.endswith(" work")]
    few, every = (private_memory_kb("huge.so", some) for some in (addresses[::20], addresses))
    os.unlink("huge.so")
    assert few < every / 5
