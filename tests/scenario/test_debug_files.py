"""Debug information gives the same answers wherever it is kept."""
import re
import shutil
from pathlib import Path

import pytest

from harness import WORKLOADS, build, profctl, run
from symbols import addresses_in, build_id_path, frames, split_off

OWN_FUNCTIONS = "exported|^checked|^scaled|^main|^walk"
SOURCES = [WORKLOADS / "inlines.c", WORKLOADS / "contiguous.c"]


def assert_same_as(plain, binary, *options):
    addresses = addresses_in(plain, OWN_FUNCTIONS)
    expected = frames(plain, addresses)
    assert any(len(chain) == 3 for chain in expected)
    assert frames(binary, addresses, *options) == expected


def warning(binary, plain):
    address = addresses_in(plain, "^exported$")[0]
    (line,) = profctl("symbolize", binary, hex(address)).stderr.splitlines()
    return line


def compile_here(name, *flags, compiler="gcc"):
    run(compiler, "-O2", "-g", *flags, "-c", *SOURCES)
    run(compiler, "-o", name, "inlines.o", "contiguous.o")
    return name


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_sections(method):
    plain = build("inlines.c")
    run("objcopy", f"--compress-debug-sections={method}", plain, "packed")
    assert method.upper() in run("readelf", "-t", "packed").stdout
    assert_same_as(plain, "packed")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug", "elsewhere"])
def test_debuglink(folder, build_id):
    plain = build("inlines.c", f"-Wl,--build-id={build_id}")
    split_off(plain, "stripped", Path(folder, "lines.debug"), link=True)
    assert_same_as(plain, "stripped", *(["--debug-dir", folder] if folder == "elsewhere" else []))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_builds_debug_file_is_refused_and_the_right_one_named(build_id):
    plain = build("inlines.c", f"-Wl,--build-id={build_id}")
    split_off(plain, "stripped", Path("lines.debug"), link=True)
    split_off(build("inlines.c", "-O1", f"-Wl,--build-id={build_id}"), "other", Path("lines.debug"))
    found = frames("stripped", addresses_in(plain, OWN_FUNCTIONS))
    assert {(chain[0]["function"], chain[0]["line"]) for chain in found} == {(None, None)}
    assert "no matching lines.debug" in warning("stripped", plain)


def test_build_id_folder():
    plain = build("inlines.c")
    split_off(plain, "stripped", build_id_path(Path("debug"), plain))
    assert_same_as(plain, "stripped", "--debug-dir", ".", "--debug-dir", "debug")


def test_mini_debug_info_gives_names_without_lines():
    plain = build("inlines.c")
    split_off(plain, "stripped", Path("mini"))
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "stripped")
    found = frames("stripped", addresses_in(plain, "^unexported$"))
    assert {(chain[0]["function"], chain[0]["line"]) for chain in found} == {("unexported", None)}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_in_files_and_in_a_package(compiler, version):
    plain = compile_here("plain", version, compiler=compiler)
    split = compile_here("split", version, "-gsplit-dwarf", compiler=compiler)
    assert_same_as(plain, split)

    Path("moved").mkdir()
    pieces = [shutil.move(name, "moved") for name in ("inlines.dwo", "contiguous.dwo")]
    assert_same_as(plain, split, "--debug-dir", "moved")
    assert re.search(r"no matching /.*/inlines\.dwo", warning(split, plain))

    # binutils cannot package DWARF 5, and llvm-dwp-16 cannot read gcc's.
    if version == "-gdwarf-4" or compiler == "clang":
        run("dwp" if version == "-gdwarf-4" else "llvm-dwp-16", "-o", "split.dwp", *pieces)
        assert_same_as(plain, split)


def test_a_stale_dwo_file_is_refused_and_the_lines_remain():
    plain = compile_here("plain")
    split = compile_here("split", "-gsplit-dwarf")
    compile_here("rebuilt", "-O1", "-gsplit-dwarf")
    addresses = addresses_in(plain, "^exported$")
    assert [[(frame["function"], frame["line"]) for frame in chain]
            for chain in frames(split, addresses)] == \
        [[("exported", chain[0]["line"])] for chain in frames(plain, addresses)]
    assert "inlines.dwo" in warning(split, plain)


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz_shared_file(flags):
    plain = build("inlines.c")
    for name in ("first", "second"):
        shutil.copy(plain, name)
    run("dwz", *flags, "-m", "common.debug", "first", "second")
    assert_same_as(plain, "first")

    Path("common.debug").unlink()
    assert "no matching common.debug" in warning("first", plain)
    found = frames("first", addresses_in(plain, "^exported$"))
    assert {chain[-1]["function"] for chain in found} == {"exported"}
