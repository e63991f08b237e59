"""What a function's name, a line or a USDT probe means, and what is refused."""
import json
import os
import shutil
import subprocess

import pytest

from harness import ROOT, build, printed_truth, profctl, query, refusal, run
from placed import LINES, check_counts, check_spans
from probed import await_start, hits, record_probes
from recorded import line_of, ready, recording

NO_INPUT = {"stdin": subprocess.DEVNULL}


def values(db, name):
    events = json.loads(profctl("events", "--db", db, "--json").stdout)["events"]
    return [event["values"] for event in events if event["name"] == name]


def library(step):
    return build("needy.c", "-shared", "-fPIC", f"-DLIBRARY={step}", "-Wl,-soname,libsupply.so")


def needy(*flags):
    return build("needy.c", "-Wl,--no-as-needed", library(1), *flags)


def install(step, folder):
    folder.mkdir(exist_ok=True)
    return shutil.copy(library(step), folder / "libsupply.so")


def count_supply(db, *command, place="supply", **options):
    """The library's step, by what the program printed, and the calls that were counted."""
    output = profctl("record", "--db", db, "--count", place, "--", *command, **NO_INPUT, **options)
    return int(output.stdout.split()[-1]) // 10, hits(db)[place]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_optimized_functions_and_lines_are_hit_as_often_as_they_run(db, compiler):
    check_counts(db, build("optimized.cpp", compiler=compiler))


def test_a_function_s_span_holds_its_work_inlined_or_not(db):
    check_spans(db, build("optimized.cpp", compiler="g++"))


def test_a_glob_means_the_user_s_functions_and_a_call_counts_once(db):
    truth = record_probes(db, "--count s*ing --count spinning --count *ed",
                          build("optimized.cpp", compiler="g++"))
    assert hits(db) == {"s*ing": truth["spinning"], "*ed": sum(
        truth[name] for name in ["unrolled", "cloned", "switched", "overloaded"])}


def record_folded(db, options, compiler="g++"):
    program = build("folded_in.cpp", compiler=compiler)
    return profctl("record", "--db", db, *options.split(), "--", program).stderr


def span_counts(db):
    return dict(query(db, "SELECT name, count(*) FROM spans GROUP BY 1"))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_inlined_function_that_ends_in_its_host_s_tail_call_has_a_warning(db, compiler):
    said = record_folded(db, "--span a=nap --span b=nap_first", compiler)
    assert "nap: it ends in a tail call" in said and "nap_first:" not in said
    assert query(db, "SELECT count(*) FROM spans WHERE name = 'b' AND end_ns - start_ns >= 3e6"
                 ) == [(20,)]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_glob_of_the_user_s_functions_has_the_lambdas(db, compiler):
    record_folded(db, "--count *", compiler)
    assert query(db, "SELECT sum(hits) FROM probes WHERE function LIKE '%operator()'") == [(200,)]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_copies_of_an_inlined_function_s_loop_are_one_call(db, compiler):
    record_folded(db, "--count vectorized --count unrolled --span v=vectorized --span u=unrolled",
                  compiler)
    assert (hits(db)["vectorized"], hits(db)["unrolled"]) == (20, 20)
    assert span_counts(db) == {"v": 20, "u": 20}


def test_a_rebuild_is_advised_only_without_debug_information(db):
    for flag, words in [("-g", "not a variable"), ("-g0", "build it with -g")]:
        assert words in refusal("record", "--db", db, "--count=overall_outcome", "--",
                                build("folded_in.cpp", flag))


def test_one_name_gives_one_event_at_an_instruction(db):
    record_folded(db, "--probe a=host --probe a=host --probe a=_Z4hostv --probe b=host "
                      "--span c=host --span c=host --span c=::host "
                      "--span d=host --span d=nap_first")
    assert (hits(db)["a"], hits(db)["b"]) == (20, 20)
    assert span_counts(db) == {"c": 20, "d": 40}


@pytest.mark.parametrize("option, words", [
    ("--count=plain(int)", "has parameters"),
    ("--count=Square::area() const", "has parameters"),
    ("--probe=a=optimized.cpp", "write optimized.cpp:LINE"),
    ("--count=brenching", "the nearest: branching"),
    ("--count=pthread_mutex_lok", "the nearest: pthread_mutex_lock"),
    ("--probe=a=optimised.cpp:18", "the nearest: optimized.cpp"),
    (f"--probe=a=optimized.cpp:{LINES['in_plain'] - 3}", "has no code; the nearest lines that do"),
    ("--probe=a=usdt:libstdcxx:thrown", "the nearest: libstdcxx:throw"),
    ("--count=plain@/nowhere", "check its path"),
    ("--span=a=*@libstdc++.so.6", "more than 4096 instructions"),
])
def test_a_place_that_is_not_there_is_refused_before_the_start(db, option, words):
    result = profctl("record", "--db", db, option, "--", build("optimized.cpp", compiler="g++"),
                     status=1)
    assert words in result.stderr and result.stdout == "" and not db.exists()


@pytest.mark.parametrize("option", [
    "--count=a.c:3", "--count=", "--probe=main", "--probe==main", "--probe=a=", "--probe=a=b,c",
    "--probe=a=a.c:0", "--probe=a=a.c:x", "--probe=a=usdt:b", "--span=a=a.c:3", "--span=a=b,",
    "--span=a=b,c,d", f"--span={'n' * 200}=main"])
def test_a_malformed_place_is_a_wrong_call(db, option):
    assert "; " in refusal("record", "--db", db, option, "--", "true", status=2)


def test_libraries_are_found_in_the_loader_s_order(db, tmp_path):
    install(2, tmp_path / "beside")
    install(3, tmp_path / "variable")
    variable = {"env": {**os.environ, "LD_LIBRARY_PATH": str(tmp_path / "variable")}}
    for tags, step in [("enable", 3), ("disable", 2)]:
        program = shutil.copy(needy(f"-Wl,-rpath,$ORIGIN/beside,--{tags}-new-dtags"), tmp_path)
        assert count_supply(db, program) == (2, 10)
        assert count_supply(db, program, **variable) == (step, 10)
    preloaded = install(4, tmp_path / "preloaded")
    assert count_supply(db, "env", f"LD_PRELOAD={preloaded}", "nice", program) == (4, 10)


def test_a_library_that_is_loaded_later_is_named_with_its_place(db):
    assert count_supply(db, build("needy.c"), library(2), place=f"supply@{library(2)}") == (2, 10)


def test_a_running_process_is_probed_in_the_library_that_it_has_mapped(db, tmp_path):
    path = install(2, tmp_path)
    with ready(build("needy.c"), path, stdin=subprocess.PIPE) as target:
        path.unlink()
        install(3, tmp_path)
        with recording(db, "--pid", target.pid, "--name", "it", "--count", "supply") as record:
            await_start(db, "it")
            target.stdin.close()
            assert record.wait() == 0
        assert target.stdout.read() == "sum 20\n"
    assert hits(db) == {"supply": 10}


def test_a_usdt_probe_has_its_semaphore_raised_and_its_arguments_read(db):
    result = profctl("record", "--db", db, "--probe", "sale=usdt:shop:sale", "--", build("usdt.c"))
    assert "arguments cannot be read" in result.stderr
    assert "arguments cannot be read" in " ".join(profctl("events", "--db", db).stdout.split())
    assert values(db, "sale") == [
        {"arg1": -i, "arg2": 7, "arg3": stock, "arg4": -20, "arg6": 40}
        for i, stock in enumerate([10, -20, 30])]


STRICT = [f"-I{ROOT}/include", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]


@pytest.mark.parametrize("compiler", ["clang", "g++"])
def test_the_header_s_probes_are_recorded_unasked(db, compiler):
    truth = record_probes(db, "", build("marked.c", *STRICT, compiler=compiler))
    assert truth["evaluations"] == 1 and values(db, "second") == [{"step": 1}]
    assert values(db, "odd one") == [{"half": 0.5, "negative": -1}, {"half": 1.5, "negative": -3}]
    assert values(db, "kinds") == [{"huge": str(2**64 - 2), "constant": -7, "real": 0.25,
                                    "flag": 5, "wide": 2**40, "pointer": truth["pointer"]}]
    spans = span_counts(db)
    assert (spans["request"], spans.get("scope")) == (4, 2 if compiler == "g++" else None)
    if compiler == "g++":
        assert (spans["outer"], spans["inner"]) == (1, 1) and {"nothing": 0} in values(db, "inner")
    assert query(db, "SELECT line FROM events WHERE name = 'request' ORDER BY time_ns LIMIT 1") == [
        (line_of("marked.c", "/* begin */"),)]


def test_the_header_can_be_turned_off():
    program = build("marked.c", *STRICT, "-DPROFD_DISABLE")
    assert "stapsdt" not in run("readelf", "-n", program).stdout
    assert printed_truth(run(program).stdout)["evaluations"] == 1
