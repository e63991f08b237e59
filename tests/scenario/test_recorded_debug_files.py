"""The worker gets each kind of debug file through the daemon, and a bad file costs only itself."""
import os
import shutil
import struct
from pathlib import Path

import pytest

from harness import AS_NOBODY, WORKLOADS, build, query, record, run, value
from recorded import callers, stacks
from symbols import build_id_path, llvm_frames, split_off

SOURCE = WORKLOADS / "destructors.cpp"


def compile_here(name, *flags):
    run("g++", "-O2", "-g", *flags, "-c", SOURCE)
    run("g++", "-o", name, "destructors.o")


def split_dwarf():
    compile_here("app", "-gsplit-dwarf")


def package():
    compile_here("plain", "-gdwarf-4")
    compile_here("app", "-gdwarf-4", "-gsplit-dwarf")
    run("dwp", "-o", "app.dwp", "destructors.dwo")
    os.unlink("destructors.dwo")


def dwz():
    shutil.copy("plain", "app")
    shutil.copy("plain", "sibling")
    run("dwz", "-m", "common.debug", "app", "sibling")


def zstd():
    run("objcopy", "--compress-debug-sections=zstd", "plain", "app")


def debuglink():
    split_off("plain", "app", Path(".debug/lines.debug"), link=True)


def assert_chains_agree_with_llvm(db):
    """A caller, and a leaf on a `return`, stand for the byte before."""
    found, chain = {}, []
    for address, part, function, line, inlined in query(db, """
            SELECT address, part, function, line, inlined FROM stack_frames
            WHERE module LIKE '%/app' AND file IS NOT NULL
            AND stack_id IN (SELECT stack_id FROM samples EXCEPT
                             SELECT stack_id FROM stack_frames WHERE module = '[kernel]')
            ORDER BY stack_id, depth"""):
        assert function
        chain.append((part, line))
        if not inlined:
            found[address - (chain[0][0] in (None, "return"))] = [line for _, line in chain]
            chain = []
    assert max(map(len, found.values())) >= 5
    assert list(found.values()) == [[frame["line"] for frame in chain]
                                    for chain in llvm_frames("plain", found)]


@pytest.mark.parametrize("make", [split_dwarf, package, dwz, zstd, debuglink])
def test_a_users_debug_files_in_a_private_folder(db, public_path, monkeypatch, make):
    monkeypatch.chdir(public_path)
    shutil.copy(build("destructors.cpp"), "plain")
    make()
    run("chown", "-R", "1234:1234", ".")
    run("chmod", "-R", "go=", ".")
    run(*AS_NOBODY, "test", "-e", public_path / "app", status=1)
    record(db, "./app", freq=2000)
    assert_chains_agree_with_llvm(db)


def test_a_build_id_folder_in_the_programs_mount_namespace(db):
    shutil.copy(build("destructors.cpp"), "plain")
    split_off("plain", "app", build_id_path(Path("debug"), "plain"))
    record(db, "unshare", "--mount", "sh", "-c", "mount --bind debug /usr/lib/debug && ./app",
           freq=2000)
    assert_chains_agree_with_llvm(db)


def test_mini_debug_info(db):
    split_off(build("burn.c"), "app", Path("mini"))
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "app")
    record(db, "./app", 0.1)
    assert callers(stacks(db), "hot") == {("hot", "main")}


def sections(contents):
    """The place of each section's header."""
    start, count = struct.unpack_from("=Q12xH", contents, 40)
    return range(start, start + 64 * count, 64)


def truncate(path):
    os.truncate(path, path.stat().st_size - 3000)


def scramble(path):
    contents = bytearray(path.read_bytes())
    for header in sections(contents):
        _, kind, flags, _, offset, size = struct.unpack_from("IIQQQQ", contents, header)
        if kind == 1 and not flags & 2:  # SHT_PROGBITS without SHF_ALLOC: the DWARF
            contents[offset + 11:offset + size:7] = b"\xff" * len(range(11, size, 7))
    path.write_bytes(contents)


def inflate(path):
    """Makes every section that is not loaded claim 256 GiB, in a sparse file that has them."""
    contents = bytearray(path.read_bytes())
    for header in sections(contents):
        _, kind, flags = struct.unpack_from("IIQ", contents, header)
        if kind == 1 and not flags & 2:
            struct.pack_into("Q", contents, header + 32, 1 << 38)
    path.write_bytes(contents)
    os.truncate(path, 1 << 39)


@pytest.mark.parametrize("victim", ["app", "lines.debug"])
@pytest.mark.parametrize("damage", [truncate, scramble, inflate])
def test_a_bad_file_costs_only_its_own_symbols(db, damage, victim):
    plain = build("burn.c", "-DHOT=damaged")
    split_off(plain, "app", Path("lines.debug"), link=True)
    if victim == "app":
        shutil.copy(plain, "app")
    damage(Path(victim))
    record(db, "./app", 0.1, build("burn.c"), 0.1)
    assert callers(stacks(db), "hot") == {("hot", "main")}
    assert value(db, "SELECT sum(self_samples) FROM function_profile WHERE module LIKE '%/app'") \
        >= 100
    assert value(db, "SELECT truncated FROM recordings") <= 10
