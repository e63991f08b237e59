"""A recording of stripped binaries gets its names and lines afterwards."""
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from harness import WORKLOADS, build, profctl, query, record, refusal, run, value
from recorded import callers, line_of, recording, stacks
from symbols import build_id_path, llvm_frames, split_off

UNNAMED = "SELECT count(*) FROM stack_frames WHERE module LIKE '%/stripped' AND function IS NULL"


def record_stripped(db, plain, *arguments, link=False):
    split_off(plain, "stripped", Path("away/lines.debug"), link=link)
    return record(db, "./stripped", *arguments).stderr


def fill_in(db, *directories, **options):
    folders = [f"--debug-dir={each}" for each in directories]
    return profctl("symbolize", "--db", db, "--recording", 1, *folders, **options).stdout


def assert_named(db):
    assert callers(stacks(db), "hot") == {("hot", "main")}
    assert query(db, "SELECT function, line FROM line_profile ORDER BY own_ns DESC LIMIT 1") == [
        ("hot", line_of("burn.c", "the hot line"))]


@pytest.mark.parametrize("binary", ["kept", "gone", "replaced"])
@pytest.mark.parametrize("form", ["build-id tree", "debug file", "unstripped binary"])
def test_debug_files_are_matched_by_build_id(db, form, binary):
    plain, other = build("burn.c"), build("burn.c", "-DHOT=impostor")
    assert "--recording 1 --debug-dir" in record_stripped(db, plain, 0.1)
    place = build_id_path(Path("dir"), plain) if form == "build-id tree" else Path("dir/deep/x")
    place.parent.mkdir(parents=True)
    shutil.copy(plain if form == "unstripped binary" else "away/lines.debug", place)
    shutil.copy(other, "dir/stripped.debug")
    shutil.copy("stripped", "dir/stripped")
    Path("dir/notes").write_text("not a binary")
    os.mkfifo("dir/pipe")
    if binary != "kept":
        os.unlink("stripped")
    if binary == "replaced":
        shutil.copy(other, "stripped")

    assert re.match(r"Filled in \d+ addresses of /\S+/stripped\n", fill_in(db, "dir"))
    assert_named(db)
    assert value(db, "SELECT symbols FROM modules WHERE module LIKE '%/stripped'") == "lines"


def test_parts_stay_and_lines_agree_with_llvm_when_only_the_debug_file_is_left(db):
    plain = build("call_overhead.cpp")
    record_stripped(db, plain)
    leaves = """SELECT DISTINCT address, part FROM stack_frames
                WHERE depth = 0 AND module LIKE '%/stripped' AND part IS NOT NULL ORDER BY 1"""
    parts = query(db, leaves)
    assert {"prologue", "epilogue", "body"} <= {part for _, part in parts}
    os.unlink("stripped")
    fill_in(db, "away")
    assert query(db, leaves) == parts

    expected = llvm_frames(plain, [address - (part == "return") for address, part in parts])
    for (address, _), chain in zip(parts, expected):
        assert query(db, """SELECT DISTINCT line FROM stack_frames WHERE depth = 0
            AND module LIKE '%/stripped' AND address = ?""", address) == [(chain[0]["line"],)]


def test_another_build_is_refused_and_the_wanted_one_named(db):
    plain = build("burn.c")
    record_stripped(db, plain, 0.1, link=True)
    unnamed = value(db, UNNAMED)
    split_off(build("burn.c", "-DHOT=impostor"), "other", build_id_path(Path("dir"), plain))
    shutil.copy(build_id_path(Path("dir"), plain), "dir/lines.debug")
    wanted = re.search(r"Build ID: (\w+)", run("readelf", "-n", plain).stdout)[1]
    for _ in "with the binary", "without it":
        assert wanted in refusal("symbolize", "--db", db, "--recording", 1, "--debug-dir", "dir")
        assert value(db, UNNAMED) == unnamed > 0
        Path("stripped").unlink(missing_ok=True)


def test_better_replaces_worse_and_never_the_reverse(db):
    plain = build("burn.c")
    record_stripped(db, plain, 0.1)
    Path("names").mkdir()
    run("strip", "--strip-debug", "-o", "names/burn", plain)
    assert "has no line information" in fill_in(db, "names")
    assert callers(stacks(db), "hot") == {("hot", "main")}
    fill_in(db, "away")
    assert "nothing to fill in" in fill_in(db, "names")
    assert_named(db)


def test_a_binary_without_a_build_id_is_matched_by_its_debuglink(db):
    record_stripped(db, build("burn.c", "-Wl,--build-id=none"), 0.1, link=True)
    fill_in(db, "away")
    assert_named(db)


def test_a_missing_dwo_file_is_named_and_brings_the_inlined_calls(db):
    run("g++", "-O2", "-g", "-gsplit-dwarf", "-c", WORKLOADS / "destructors.cpp")
    run("g++", "-o", "split", "destructors.o")
    Path("away").mkdir()
    shutil.move("destructors.dwo", "away")
    record(db, "./split")
    missing = "SELECT missing_file FROM module WHERE path LIKE '%/split'"
    inlined = "SELECT count(*) FROM stack_frames WHERE inlined AND module LIKE '%/split'"
    assert value(db, missing).endswith("/destructors.dwo") and value(db, inlined) == 0
    fill_in(db, "away")
    assert value(db, missing) is None and value(db, inlined) > 0


def test_under_sudo_only_the_callers_files_are_read(db):
    record_stripped(db, build("burn.c"), 0.1)
    assert "found no more" in refusal("symbolize", "--db", db, "--recording", 1, "--debug-dir",
                                      "away", env=os.environ | {"SUDO_UID": "65534"})


def test_only_root_changes_the_daemons_store(host):
    split_off(build("burn.c"), host.folder / "stripped", host.folder / "away/lines.debug")
    host.start()
    host.profctl("record", "--name", "late", "--", "./stripped", 0.2, user=host.member())
    call = ("symbolize", "--recording", "late", "--debug-dir", "away")
    (line,) = host.profctl(*call, user=host.member(), status=1).stderr.splitlines()
    assert "sudo" in line
    host.profctl(*call)
    assert "hot" in host.profctl("report", "--recording", "late").stdout


def test_a_silent_debuginfod_server_can_be_interrupted(db):
    split_off(build("burn.c"), "stripped", Path("away/lines.debug"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        environment = {"DEBUGINFOD_URLS": url, "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
        with recording(db, "--", "./stripped", 0.1, env=environment) as recorder, \
                server.accept()[0]:
            assert value(db, "SELECT status FROM recordings") == "finished"
            recorder.terminate()
            summary = recorder.communicate()[1]
    assert "stopped waiting for debuginfod" in summary and "is stripped" in summary


def test_a_system_binary_is_not_to_be_rebuilt(db):
    summary = record(db, "/bin/bash", "-c", "for ((i = 0; i < 100000; i++)); do :; done").stderr
    (advice,) = [line for line in summary.splitlines() if "bin/bash, which" in line]
    assert all(word in advice for word in ("-dbgsym", "DEBUGINFOD_URLS", "symbolize --recording 1"))


def test_annotate_is_not_suggested_without_the_source(db):
    shutil.copy(WORKLOADS / "burn.c", "gone.c")
    run("gcc", "-O2", "-g", f"-I{WORKLOADS}", "gone.c")
    os.unlink("gone.c")
    assert re.search(r"^Next: \S+ report", record(db, "./a.out", 0.1).stderr, re.MULTILINE)


@pytest.mark.parametrize("arguments", [[], ["--recording", "1", "/bin/sh"],
                                       ["--recording", "1", "--json"], ["--db", "x", "/bin/sh"]])
def test_a_wrong_call_gets_one_line(arguments):
    assert ";" in refusal("symbolize", *arguments, status=2)
