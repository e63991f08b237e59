"""explain: each finding, on a program that must raise it and on a similar one that must not."""
import os
import re
import shutil
import subprocess
import types

import pytest

import harness
from explained import WITHOUT_DEBUG_FILES, costs, explain, findings
from harness import WORKLOADS, build, profctl, record, run
from recorded import line_of

# The mode that makes the slip, its finding, its line, and the mode that must not raise it.
PAIRS = [
    ("assign", "inserted_copy", "first = second", "call_memcpy"),
    ("call_memcpy", "copy", "memcpy(&first", "copy_little"),
    ("allocate", "allocation", "new char[", "allocate_rarely"),
    ("touch_fresh", "page_faults", "pool[i] = 1", "touch_again"),
    ("write_byte", "system_calls", "write(sink", "write_rarely"),
    ("end_line", "flushing", "std::endl", "put_newline"),
    ("lock", "locking", "std::lock_guard", "allocate"),
    ("erase_first", "shifting", "numbers.erase(", "insert_last"),
    ("join", "concatenation", "phrase + ", "append"),
    ("search", "library_call", "std::find(", "inline_library"),
    ("throw", "exceptions", "throw std::", "try"),
    ("parse", "library_call", "strtod(", "inline_library"),
    ("look_up", "library_call", "counts[word]", "inline_library"),
]
MODES = sorted({mode for slip, _, _, sound in PAIRS for mode in (slip, sound)}
               | {"read_much", "wake"})


@pytest.fixture(scope="module")
def slips():
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        result = record(folder / "slips.db", build("slips.cpp"), *MODES, freq=3000)
        patch.undo()
        yield types.SimpleNamespace(db=folder / "slips.db", summary=result.stderr)


@pytest.mark.parametrize("slip, kind, line, sound", PAIRS)
def test_a_slip_comes_first_with_its_line_and_its_twin_is_spared(slips, slip, kind, line, sound):
    first = explain(slips.db, "--comm", slip)["findings"][0]
    assert first["kind"] == kind
    assert line_of("slips.cpp", line) in [place["line"] for place in first["places"]]
    assert kind not in findings(slips.db, "--comm", sound)


@pytest.mark.parametrize("mode, call, remedy", [
    ("write_byte", "write", "Gather"), ("read_much", "read", "Ask less"), ("wake", "futex", "Lock"),
])
def test_a_system_call_is_named_and_has_the_remedy_that_fits(slips, mode, call, remedy):
    found = findings(slips.db, "--comm", mode)["system_calls"]
    assert f"work for {call}" in found["evidence"] and found["remedy"].startswith(remedy)


def test_charge_comes_with_a_word_on_what_it_hides(slips):
    for options in [], ["--charge", "kernel"]:
        text = profctl("explain", "--db", slips.db, *options).stdout
        assert ("--charge hides" in text) == bool(options)


def test_a_stripped_program_keeps_its_calls_to_libc(db):
    program = build("slips.cpp", "-s")
    record(db, program, "parse")
    place = findings(db)["library_call"]["places"][0]
    assert place["name"] == f"[{os.path.basename(program)}]" and "strto" in place["via"]


def test_a_plain_loop_has_nothing_that_stands_out(slips):
    assert "Nothing stands out" in profctl("explain", "--db", slips.db, "--comm", "try").stdout
    assert findings(slips.db, "--comm", "try") == {}


@pytest.mark.parametrize("mode", ["touch_fresh", "throw", "parse", "write_byte"])
def test_no_time_is_in_two_costs(slips, mode):
    document = explain(slips.db, "--comm", mode)
    weights = [finding["weight_ns"] for finding in document["findings"] if not finding["caveat"]]
    assert weights == sorted(weights, reverse=True)
    assert document["weight_ns"] / 2 < sum(weights) <= document["weight_ns"]


def test_the_summary_of_record_names_the_first_finding(slips):
    title = explain(slips.db)["findings"][0]["title"]
    assert f"Findings: {title}".lower() in slips.summary.lower()


def test_the_text_fits_80_columns(slips, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = profctl("explain", "--db", slips.db).stdout.splitlines()
    assert lines[0].startswith("Recording 1") and max(map(len, lines)) <= 80


def test_very_long_names_fit_80_columns_in_explain_and_diff(db, monkeypatch):
    name = "a_long_name_" * 12
    with open(f"{name}.cpp", "w") as source:
        source.write(f"""#include "burn.h"
            namespace {name} {{ FRAME void {name}() {{ char *volatile p = new char; delete p; }} }}
            int main() {{ while (cpu_now() < 0.1) for (int i = 9999; i--;) {name}::{name}(); }}""")
    run("g++", "-O2", "-g", "-I", WORKLOADS, "-o", name, source.name)
    for _ in range(2):
        record(db, f"./{name}")
    monkeypatch.setenv("COLUMNS", "80")
    for words in ["explain"], ["diff", 1, 2], ["diff", 1, 2, "--by", "line"]:
        lines = profctl(*words, "--db", db).stdout.splitlines()
        assert "long_name" in "".join(lines[2:]) and max(map(len, lines)) <= 80, lines


@pytest.mark.parametrize("words", ["explain", "export --format html", "export --format svg"])
def test_a_closed_pipe_is_no_error(slips, words):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        result = subprocess.run([harness.PROFCTL, *words.split(), "--db", slips.db], stdout=pipe,
                                stderr=subprocess.PIPE, restore_signals=False)
    assert (result.returncode, result.stderr) == (0, b"")


def test_the_hidden_copy_comes_first_even_without_the_symbols_of_libc(db):
    for wrapper in ([], WITHOUT_DEBUG_FILES):
        run(*wrapper, harness.PROFCTL, "record", "--db", db, "--", build("hidden_copy.c"))
        first = explain(db)["findings"][0]
        assert (first["kind"], first["places"][0]["line"]) == ("inserted_copy", 15)
        assert ("missing_symbols" in findings(db)) == bool(wrapper)


def test_explain_and_report_give_missing_symbols_the_same_share(db):
    run(*WITHOUT_DEBUG_FILES, harness.PROFCTL, "record", "--db", db, "--", build("slips.cpp"),
        "parse", "allocate")
    report, text = (profctl(verb, "--db", db).stdout for verb in ("report", "explain"))
    share = re.search(r"(\S+) is in \S+/libc.so.6", report)[1]
    assert f"libc.so.6 (affects {share})" in text


def test_a_source_that_was_edited_after_the_build_proves_nothing(slips, tmp_path):
    shutil.copy(WORKLOADS / "slips.cpp", tmp_path)
    options = ("--comm", "assign", "--source-dir", tmp_path)
    assert costs(slips.db, *options) == ["copy"]
    assert findings(slips.db, *options)["copy"]["places"][0]["text"] is None


def test_call_overhead_names_the_tiny_function_and_not_the_long_one(db):
    record(db, build("call_overhead.cpp"), 400)
    assert costs(db) == ["call_overhead"]
    text = profctl("explain", "--db", db).stdout
    assert "first_weight" in text and "long_mix" not in text


@pytest.mark.parametrize("flag, kind", [("-O0", "unoptimized"), ("-pg", "gprof_overhead")])
def test_a_build_flag_is_found(db, flag, kind):
    record(db, build("call_overhead.cpp", flag), 80)
    assert costs(db)[0] == kind


def test_a_brief_run_has_too_few_samples_and_no_costs(db):
    record(db, build("slips.cpp"), "allocate", freq=50)
    assert "too_few_samples" in findings(db) and "allocation" not in findings(db)
