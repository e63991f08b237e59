"""report, annotate, list, delete, sql and record's summary, on real recordings."""
import csv
import functools
import io
import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import types

import pytest

import harness
from harness import profctl, refusal

TIMES = "self_samples self_ns own_ns total_ns prologue_ns epilogue_ns return_ns skid_ns".split()


@pytest.fixture(scope="module")
def shared_recordings():
    with harness.public_directory() as folder:
        @functools.cache
        def recording_of(source, *arguments):
            db = folder / f"{source}.db"
            result = harness.record(db, harness.build(source), *arguments)
            return types.SimpleNamespace(db=db, output=result.stdout, summary=result.stderr)
        yield recording_of


@pytest.fixture
def overhead(shared_recordings):
    return shared_recordings("call_overhead.cpp", "1500")


@pytest.fixture
def copy(shared_recordings):
    return shared_recordings("hidden_copy.c")


@pytest.fixture
def destructors(shared_recordings):
    return shared_recordings("destructors.cpp")


def read_json(*arguments):
    return json.loads(profctl(*arguments, "--json").stdout)


def numbered(listing, number):
    (line,) = re.findall(rf"^[ \d.%<]{{14}} *{number}(?: .*)?$", listing, re.M)
    return line


def record_local_copy(db, folder, *flags, **options):
    """Builds and records a source of the test's own, which it may then change."""
    source = shutil.copy(harness.WORKLOADS / "call_overhead.cpp", folder / "local.cpp")
    harness.run("g++", "-O2", *flags, "-o", folder / "local", source)
    return source, harness.record(db, folder / "local", 200, **options).stderr


def test_annotate_marks_the_braces_of_a_tiny_function_and_advises(overhead):
    listing = profctl("annotate", "--db", overhead.db, "call_overhead.cpp").stdout
    assert listing.startswith("Recording 1: call_overhead.cpp")
    assert re.search(r"\{ +prologue \d", numbered(listing, 12))
    assert re.search(r"\} +epilogue \d", numbered(listing, 20))
    assert "of first_weight is entry and exit. Inline it" in listing
    assert "of long_mix" not in listing


def test_annotate_gives_no_advice_on_a_long_function(overhead):
    listing = profctl("annotate", "--db", overhead.db, "long_mix").stdout
    assert "state = (state ^" in listing and "first_weight" not in listing
    assert not re.search("prologue|epilogue|entry and exit", listing)


def test_destructors_on_a_closing_brace_are_not_call_overhead(destructors):
    annotation = read_json("annotate", "--db", destructors.db, "build_index")
    (brace,) = (line for line in annotation["lines"] if line["text"] == "}")
    assert brace["own_ns"] > annotation["weight_ns"] / 20
    assert "free" in (callee["name"] for callee in brace["callees"])
    assert annotation["advice"] == []


def test_a_hidden_copy_is_charged_to_its_line(copy):
    report = read_json("report", "--db", copy.db, "--by", "line", "--sort", "own")
    top = report["rows"][0]
    assert (os.path.basename(top["file"]), top["line"]) == ("hidden_copy.c", 15)
    assert top["own_ns"] > 0.9 * report["weight_ns"]
    assert re.search(r"±.* hidden_copy.c:15 +target = source;.* in memcpy/memmove, which the "
                     "compiler inserted", copy.summary)
    listing = profctl("annotate", "--db", copy.db, "hidden_copy.c").stdout
    assert "the compiler inserted" in numbered(listing, 15)


def test_callers_are_split_by_their_measured_cost(copy):
    rows = read_json("report", "--db", copy.db)["rows"]
    total = {row["function"]: row["total_ns"] for row in rows}
    share = total["costly_update"] / (total["costly_update"] + total["cheap_update"])
    assert share == pytest.approx(harness.printed_truth(copy.output)["costly_share"], abs=0.02)


@pytest.mark.parametrize("by, keys", [("function", ["module", "function"]),
                                      ("line", ["file", "line", "function"])])
def test_a_user_who_cannot_write_reads_the_same_figures_as_sqlite3(destructors, public_path, by,
                                                                   keys):
    for path in destructors.db.parent.glob(destructors.db.name + "*"):
        path.chmod(0o644)
    program = shutil.copy(harness.PROFCTL, public_path)
    report = harness.run(*harness.AS_NOBODY, program, "report", "--db", destructors.db, "--by", by,
                         "--json", cwd=public_path).stdout
    view = harness.run(*harness.AS_NOBODY, "sqlite3", "-init", "/dev/null", "-json", destructors.db,
                       f"SELECT * FROM {by}_profile", cwd=public_path).stdout

    def figures(rows):
        return sorted(repr([row[key] for key in keys + TIMES]) for row in rows)
    assert len(json.loads(view)) > 10
    assert figures(json.loads(report)["rows"]) == figures(json.loads(view))


@pytest.mark.parametrize("by", "file module symbol process thread unit host".split())
def test_every_grouping_adds_up_to_all_samples(destructors, by):
    rows = read_json("report", "--db", destructors.db, "--by", by)["rows"]
    assert sum(row.get("self_ns", row.get("weight_ns")) for row in rows) == harness.value(
        destructors.db, "SELECT sum(weight_ns) FROM samples")


def test_own_moves_the_users_code(destructors):
    rows = read_json("report", "--db", destructors.db, "--by", "file", "--own", "/usr/include")
    owners = [row["file"] for row in rows["rows"] if row["own_ns"]]
    assert owners and all(file.startswith("/usr/include/") for file in owners)


def on_terminal(*arguments, **environment):
    """What profctl writes to a terminal, which is 80 columns wide unless it says otherwise."""
    reader, writer = pty.openpty()
    inherited = {key: value for key, value in os.environ.items()
                 if key not in ("COLUMNS", "NO_COLOR")}
    with subprocess.Popen([harness.PROFCTL, *arguments], stdout=writer,
                          env={**inherited, "TERM": "xterm", "PAGER": "", **environment}) as child:
        os.close(writer)
        text = b""
        with open(reader, "rb", 0) as terminal, pytest.raises(OSError):
            while chunk := terminal.read(4096):
                text += chunk
    assert child.returncode == 0
    return text.decode()


@pytest.mark.parametrize("words", ["report", "report --by line", "report --by symbol", "list",
                                   "report --by process", "annotate build_index"])
def test_long_names_fit_80_columns(destructors, words):
    lines = on_terminal(*words.split(), "--db", destructors.db, NO_COLOR="1").splitlines()
    assert len(lines) > 1 and max(map(len, lines)) <= 80
    assert "\033" not in "".join(lines)


def test_colour_and_pager_are_only_for_a_terminal(copy, monkeypatch):
    paged = on_terminal("report", "--db", copy.db, PAGER="sed s/^/paged:/")
    assert paged.startswith("paged:\033[")
    monkeypatch.setenv("PAGER", "sed s/^/paged:/")
    piped = profctl("report", "--db", copy.db).stdout
    assert piped.startswith("Recording 1") and "\033" not in piped


@pytest.mark.parametrize("shell_start", ["", "trap '' PIPE;"])
def test_a_closed_pipe_ends_an_endless_query_quietly(copy, shell_start):
    endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    command = shlex.join(map(str, [harness.PROFCTL, "sql", "--csv", "--db", copy.db, endless]))
    result = harness.run("sh", "-c", f"{shell_start} {command} | head -2")
    assert (result.stdout, result.stderr) == ("i\n1\n", "")


def test_the_next_command_works_as_typed(tmp_path):
    summary = record_local_copy(tmp_path / "it's mine.db", tmp_path, "-g")[1]
    assert re.search(r"^Stacks [\d.]+% complete, lines [\d.]+% known, none lost$", summary, re.M)
    command = summary.splitlines()[-1].removeprefix("Next: ")
    assert "first_weight(const" in harness.run("sh", "-c", command).stdout


def test_an_idle_target_is_reported_as_such(db):
    summary = harness.record(db, "sleep", "0.3", freq=100).stderr
    assert "mostly off the CPU" in summary and re.search("No samples|Too few samples", summary)


def test_the_kept_copy_outlives_an_edit_and_goes_with_its_recording(db, tmp_path):
    source, _ = record_local_copy(db, tmp_path, "-g")
    source.write_text("// edited\n" + source.read_text())
    listing = profctl("annotate", "--db", db, "local.cpp").stdout
    assert "local.cpp has changed" in listing and "first_weight(const" in numbered(listing, 11)
    assert "Warning: local.cpp is newer than local" in profctl(
        "annotate", "--db", db, "local.cpp", "--source-dir", tmp_path).stdout

    assert "no recording '9'" in refusal("delete", "--db", db, 1, 9)
    assert len(read_json("list", "--db", db)["recordings"]) == 1
    profctl("delete", "--db", db, 1)
    assert read_json("list", "--db", db)["recordings"] == []
    assert list((tmp_path / "cache/profd/sources").iterdir()) == []


def test_without_a_readable_source_the_costs_still_print(db, tmp_path):
    source, _ = record_local_copy(db, tmp_path, "-g")
    shutil.rmtree(tmp_path / "cache")
    source.unlink()
    for cause in "No such file", "not a regular file":
        listing = profctl("annotate", "--db", db, "local.cpp").stdout
        assert re.search(f"No source: .*{cause}.*--source-dir", listing)
        assert "%" in numbered(listing, 26)
        if not source.exists():
            os.mkfifo(source)


@pytest.mark.parametrize("start, line_end", [(b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r"),
                                             (b"/* caf\xe9 \x1b[2J\0 */", b"\n")])
def test_line_numbers_survive_any_encoding(copy, tmp_path, start, line_end):
    text = (harness.WORKLOADS / "hidden_copy.c").read_bytes()
    (tmp_path / "hidden_copy.c").write_bytes(start + text.replace(b"\n", line_end))
    listing = profctl("annotate", "--db", copy.db, "hidden_copy.c", "--full", "--source-dir",
                      tmp_path).stdout
    assert "        target = source;" in numbered(listing, 15)
    assert not re.search("[\ufeff\033\t]", listing)


def test_under_sudo_sources_are_read_and_kept_as_the_caller(public_path, monkeypatch):
    os.chown(public_path, 65534, 65534)
    monkeypatch.chdir(public_path)
    for name, value in ("SUDO_UID", 65534), ("SUDO_GID", 65534), ("XDG_CACHE_HOME", public_path):
        monkeypatch.setenv(name, str(value))
    db = public_path / "store.db"
    source, _ = record_local_copy(db, public_path, "-g")
    (kept,) = public_path.glob("profd/sources/*/*")
    assert {path.stat().st_uid for path in (kept, *kept.parents[:3])} == {65534}

    kept.unlink()
    source.chmod(0o600)
    listing = profctl("annotate", "--db", db, "local.cpp").stdout
    assert "Permission denied" in listing and "first_weight(const" not in listing


def test_a_binary_without_debug_information_is_named_with_the_remedy(db, tmp_path):
    _, summary = record_local_copy(db, tmp_path)
    remedy = "has no line information; rebuild it with -g"
    assert remedy in summary and "long_mix" in summary
    for name in "local.cpp", "long_mix":
        assert f"{tmp_path}/local {remedy}" in refusal("annotate", "--db", db, name)


def test_stripped_code_is_grouped_by_binary_and_listed_by_function_start(db, tmp_path):
    program = harness.build("call_overhead.cpp")
    harness.run("strip", "-o", tmp_path / "bare", program)
    harness.record(db, tmp_path / "bare", 200)
    report = profctl("report", "--db", db).stdout
    assert "[bare]" in report.splitlines()[2] and "which is stripped" in report
    start = re.search(r"(\w+) T _Z8long_mix", harness.run("nm", program).stdout)[1]
    assert f"bare+{int(start, 16):#x}" in profctl("report", "--db", db, "--by", "symbol").stdout


def test_an_ambiguous_file_lists_the_ends_that_tell_its_matches_apart(db, tmp_path):
    spin = "{ for (volatile long i = 0; i < 100000000; i++); }"
    for name in "left", "right":
        (tmp_path / name).mkdir()
        (tmp_path / name / "work.c").write_text(f"void {name}(void) {spin}\n")
    (tmp_path / "main.c").write_text("void left(), right(); int main() { left(); right(); }\n")
    harness.run("gcc", "-O2", "-g", "main.c", "left/work.c", "right/work.c")
    harness.record(db, "./a.out")
    message = refusal("annotate", "--db", db, "work.c")
    assert "ambiguous" in message and "left/work.c" in message and "right/work.c" in message
    assert "void right" in profctl("annotate", "--db", db, "right/work.c").stdout


@pytest.mark.parametrize("words, status, message", [
    ("annotate hiden_copy.c", 1, "did you mean hidden_copy.c"),
    ("annotate zebra.rs", 1, "no samples in zebra.rs"),
    ("annotate restore --source-dir nowhere", 2, "not a directory"),
    ("report --comm hidden_copy --tid 1", 1, "--tid 1 leaves no samples"),
    ("report --pid one", 2, "'one' is not an id"),
    ("report --by colour", 2, "--by takes function"),
    ("report --since -5min", 1, "no always-on profile"),
    ("report --since noon", 2, "'noon' is not a time"),
    ("report --since now --until yesterday", 2, "is not before"),
    ("report --recording 9", 1, "no recording '9'"),
    ("sql 'SELECT 1; SELECT 2'", 2, "one statement"),
    ("sql 'SELECT * FROM nowhere'", 1, "no such table"),
])
def test_bad_input_gets_one_line(copy, words, status, message):
    assert message in refusal(*shlex.split(words), "--db", copy.db, status=status)


@pytest.mark.parametrize("query", [
    "DELETE FROM recording", "ATTACH 'made.db' AS other", "VACUUM INTO 'made.db'",
    "PRAGMA user_version = 9", "PRAGMA wal_checkpoint", "CREATE TEMP TABLE t (a)",
])
def test_sql_only_reads(copy, tmp_path, query):
    assert "only reads" in refusal("sql", "--db", copy.db, query)
    assert not (tmp_path / "made.db").exists()


def test_sql_keeps_text_as_text(copy):
    query = "SELECT '=cmd()' AS a, 'x,\"y' || char(10, 27) AS a, -1 AS b, NULL AS c, x'ff' AS d"
    rows = list(csv.reader(io.StringIO(profctl("sql", "--db", copy.db, "--csv", query).stdout)))
    assert rows == [["a", "a:2", "b", "c", "d"], ["'=cmd()", 'x,"y\n\033', "-1", "", "ff"]]
    assert read_json("sql", "--db", copy.db, query) == [
        {"a": "=cmd()", "a:2": 'x,"y\n\033', "b": -1, "c": None, "d": "ff"}]
    table = profctl("sql", "--db", copy.db, query).stdout
    assert len(table.splitlines()) == 2 and "\033" not in table


def test_sql_reads_the_profile_views(copy):
    rows = read_json("sql", "--db", copy.db,
                     "SELECT line FROM line_profile ORDER BY own_ns DESC LIMIT 1")
    assert rows == [{"line": 15}]
