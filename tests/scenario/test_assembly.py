"""annotate --asm, against objdump and llvm-symbolizer."""
import collections
import json
import re
import shutil
import sqlite3
import types

import pytest

import daemons
import harness
from harness import WORKLOADS, build, profctl, query, record, refusal, run
from recorded import line_of

Instruction = collections.namedtuple("Instruction", "bytes mnemonic operands")


def objdump(program, symbol):
    listing = run("objdump", "-M", "intel", "--insn-width=15", f"--disassemble={symbol}", program)
    found = re.findall(r"^ +(\w+):\t([\w ]+)\t(\S+) *(.*)", listing.stdout, re.MULTILINE)
    assert found
    return {int(address, 16): Instruction(code.replace(" ", ""), *text)
            for address, code, *text in found}


def assembly(db, name):
    return json.loads(profctl("annotate", "--db", db, "--asm", "--json", name).stdout)


def rows_of(db, name):
    (function,) = assembly(db, name)["functions"]
    return {int(row["address"], 16): row for row in function["instructions"]}


def assert_same_code(rows, expected):
    assert [(address, row["bytes"]) for address, row in rows.items()] == [
        (address, instruction.bytes) for address, instruction in expected.items()]


def change_store(db, statement, *parameters):
    connection = sqlite3.connect(db, isolation_level=None)
    assert connection.execute(statement, parameters).rowcount > 0
    connection.close()


@pytest.fixture(scope="module")
def gone():
    """A recording of a program that has been deleted since. `.twin` is a copy of it."""
    with harness.public_directory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        twin, program, db = build("call_overhead.cpp"), folder / "program", folder / "profd.db"
        shutil.copy(twin, program)
        record(db, program, 300)
        program.unlink()
        yield types.SimpleNamespace(db=db, twin=twin)


@pytest.mark.parametrize("name, symbol", [
    ("main", "main"), ("first_weight", "_Z12first_weightRK8Featuresl")])
def test_instructions_and_their_lines_outlive_the_binary(gone, name, symbol):
    rows, expected = rows_of(gone.db, name), objdump(gone.twin, symbol)
    assert_same_code(rows, expected)
    for address, (_, mnemonic, operands) in expected.items():
        if mnemonic in ("push", "pop", "xor", "add", "ret"):
            assert rows[address]["text"].replace(", ", ",") == f"{mnemonic} {operands}".strip()

    places = run("llvm-symbolizer-16", "--output-style=JSON", "-e", gone.twin,
                 *map(hex, rows)).stdout
    source = (WORKLOADS / "call_overhead.cpp").read_text().splitlines()
    for row, place in zip(rows.values(), json.loads(places), strict=True):
        assert [f["line"] for f in row["frames"]] == [f["Line"] for f in place["Symbol"]]
        assert row["source_text"] == source[place["Symbol"][-1]["Line"] - 1]


def test_entry_and_exit_instructions_have_their_parts(gone):
    parts = collections.defaultdict(set)
    for row in rows_of(gone.db, "first_weight").values():
        parts[row["text"].split()[0]].add(row["part"])
    assert (parts["push"], parts["cmp"]) == ({"prologue"}, {"body"})
    assert parts["pop"] == parts["ret"] == {"epilogue"}


def test_each_sample_is_on_its_instruction(gone):
    expected = dict(query(gone.db, """SELECT address, sum(count) FROM samples JOIN stack_frames
        USING (stack_id) WHERE depth = 0 AND function = 'first_weight' GROUP BY address"""))
    rows = rows_of(gone.db, "first_weight")
    assert expected and expected == {
        address: row["self_samples"] for address, row in rows.items() if row["self_samples"]}


def test_a_call_is_named_and_carries_its_callees_time(gone):
    rows = rows_of(gone.db, "main")
    totals = dict(query(gone.db, "SELECT function, total_ns FROM function_profile"))
    calls = {address: call.operands for address, call in objdump(gone.twin, "main").items()
             if call.mnemonic == "call"}
    for callee in ("long_mix", "printf@plt"):
        (address,) = [address for address, operands in calls.items() if callee in operands]
        assert rows[address]["target"] == callee
        assert rows[address]["text"] == f"call 0x{calls[address].split()[0]}"
    (call,) = [row for row in rows.values() if row["target"] == "long_mix"]
    assert totals["long_mix"] <= call["total_ns"] <= totals["long_mix"] * 1.05


def test_the_text_fits_and_says_where_samples_land(gone, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = profctl("annotate", "--db", gone.db, "--asm", "call_overhead.cpp").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "lands on the instruction after the slow one" in text
    assert re.search(r"% first_weight in program\n +12  {\n.* push r15 +prologue\n", text)
    assert re.search(r"sum = long_mix\(sum\);\n(.*\n)?.*% .* call 0x\w+ +long_mix\n", text)


def test_a_function_without_lines_has_instructions(db):
    program = build("call_overhead.cpp", "-g0")
    record(db, program, 50)
    rows = rows_of(db, "long_mix")
    assert_same_code(rows, objdump(program, "_Z8long_mixm"))
    assert {row["line"] for row in rows.values()} == {None}
    assert "long_mix in call_overhead" in profctl(
        "annotate", "--db", db, "--asm", "long_mix").stdout


def test_a_fault_is_on_the_instruction_that_caused_it(db):
    program = build("faults.c")
    profctl("record", "--db", db, "--event", "page-faults", "--freq", 10000, "--", program, 2)
    (store,) = [address for address, instruction in objdump(program, "touch_after_call").items()
                if instruction.operands.startswith("BYTE PTR")]
    row = rows_of(db, "touch_after_call")[store]
    assert (row["self_events"], row["self_ns"]) == (500, None)
    assert row["line"] == line_of("faults.c", "// after the call")
    text = profctl("annotate", "--db", db, "--asm", "touch_after_call").stdout
    assert "very instruction" in text and "return" not in text


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_without_stored_code_only_the_same_build_is_read(db, flags):
    program = db.parent / "program"
    shutil.copy(build("call_overhead.cpp", *flags), program)
    record(db, program, 50)
    stored = assembly(db, "call_overhead.cpp")
    change_store(db, "DELETE FROM code")
    assert assembly(db, "call_overhead.cpp") == stored

    shutil.copy(build("call_overhead.cpp", "-O1", *flags), program)
    assert "is another build now" in refusal("annotate", "--db", db, "--asm", "long_mix")
    program.unlink()
    assert "put the sampled build there" in refusal("annotate", "--db", db, "--asm", "long_mix")


@pytest.mark.parametrize("damage", ["x''", "substr(packed, 1, 40)", "zeroblob(100)"])
def test_damaged_code_is_refused(gone, db, damage):
    shutil.copy(gone.db, db)
    change_store(db, f"UPDATE code SET packed = {damage}")
    assert "malformed" in refusal("annotate", "--db", db, "--asm", "long_mix")


def test_the_groups_store_keeps_only_code_that_anyone_can_read():
    original = build("call_overhead.cpp")
    with daemons.machine() as host:
        host.start("--freq", 0)
        for name, folder_mode, mode in (
                ("public", 0o755, 0o755), ("file", 0o755, 0o711), ("folder", 0o750, 0o755)):
            program = host.folder / name / "program"
            program.parent.mkdir()
            program.parent.chmod(folder_mode)
            shutil.copy(original, program)
            program.chmod(mode)
            host.profctl("record", "--freq", 10000, "--name", name, "--", program, 50)
            program.unlink()
            host.profctl("annotate", "--recording", name, "--asm", "long_mix", user=host.member(),
                         status=0 if name == "public" else 1)
