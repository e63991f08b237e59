"""Places in the code of each compiler and linker."""
import pytest

from harness import build, profctl, query
from placed import check_counts, check_spans
from probed import hits, record_probes

BUILDS = [(compiler, flags) for compiler in ["g++", "clang++"] for flags in [
    "-O0", "-O1", "-O3", "-Os", "-gdwarf-4", "-static", "-fno-pie -no-pie -fcf-protection",
    "-fuse-ld=lld -ffunction-sections -Wl,--gc-sections"]] + [("g++", "-flto")]


@pytest.mark.parametrize("check", [check_counts, check_spans])
@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_places_are_hit_as_often_as_they_run(db, compiler, flags, check):
    check(db, build("optimized.cpp", *flags.split(), compiler=compiler))


def test_without_debug_information_symbols_serve(db):
    names = ["cloned", "switched", "~Square", "shapes::larger", "overloaded"]
    program = build("optimized.cpp", "-g0")
    truth = record_probes(db, " ".join(f"--count {name}" for name in names), program)
    assert hits(db) == {name: truth[name] for name in names}
    assert "rebuild it with -g" in profctl("record", "--db", db, "--probe", "a=optimized.cpp:18",
                                           "--", program, status=1).stderr


def test_a_function_that_libc_picks_for_the_processor_is_counted(db):
    program = build("measures.c", "-fno-builtin")
    counts = []
    for calls in [0, 100]:
        record_probes(db, "--count strlen --count memset", program, calls)
        counts.append(hits(db))
    assert {name: counts[1][name] - counts[0][name] for name in counts[0]} == {
        "strlen": 100, "memset": 100}


def test_a_span_from_a_place_to_itself_lasts_one_round(db):
    truth = record_probes(db, "--span round=switched,switched", build("optimized.cpp"))
    spans = query(db, "SELECT start_ns, end_ns FROM spans ORDER BY 1")
    assert len(spans) == truth["switched"] - 1
    assert all(before[1] == after[0] for before, after in zip(spans, spans[1:]))
