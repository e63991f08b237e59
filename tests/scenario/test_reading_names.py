"""What the reading verbs call things, what they accept as names, and what they claim of a line."""
import json
import re
from pathlib import Path

import pytest

import harness
from harness import profctl, refusal

SPIN = "for (volatile long i = 0; i < 50000000; i++);"


def record_sources(db, command, sources):
    """Writes the sources, builds a.out with the command, and gives record's summary."""
    for name, text in sources.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    harness.run(*command.split(), *sources)
    return harness.record(db, "./a.out").stderr


def read(db, *arguments):
    return profctl(*arguments, "--db", db).stdout


def read_json(db, *arguments):
    return json.loads(read(db, *arguments, "--json"))


def test_an_implicit_copy_constructor_is_noted_on_the_line_that_copies(db):
    record_sources(db, "clang++ -O2 -g", {"copy.cpp": """#include <string>
        #include <vector>
        struct D { std::vector<std::string> words; };
        __attribute__((noinline)) long count(const D &d) {
            D copy = d;
            return copy.words.size();
        }
        int main() {
            D d; d.words.assign(100, std::string(40, 'x'));
            for (int i = 0; i < 40000; i++) { volatile long n = count(d); }
        }"""})
    lines = read_json(db, "annotate", "copy.cpp")["lines"]
    callees = {line["line"]: [callee["name"] for callee in line["callees"]] for line in lines}
    assert "malloc" in callees[5] and callees[3] == []
    (copy,) = (line for line in lines if line["line"] == 5)
    assert sum(callee["weight_ns"] for callee in copy["callees"]) == (
        copy["own_ns"] - copy["self_ns"])


def test_a_prologue_is_not_put_down_to_the_library_call_that_is_inlined_after_it(db):
    """clang lets the range of the first inlined call begin with the function's pushes."""
    record_sources(db, "clang++ -O2 -g", {"copy.cpp": """#include <string>
        #include <vector>
        struct D { std::vector<std::string> words; };
        __attribute__((noinline)) long count(const D &d) {
            D copy = d;
            return copy.words.size();
        }
        int main() { D d; for (int i = 0; i < 30000000; i++) { volatile long n = count(d); } }"""})
    assert harness.query(db, """SELECT function, prologue_ns > 0 FROM line_profile
        WHERE file LIKE '%/copy.cpp' AND line = 4""") == [("count", 1)]
    assert harness.query(db, "SELECT function FROM function_profile WHERE own_ns > 0"
                         " AND function LIKE 'std::%'") == []


def test_static_functions_of_one_name_are_told_apart(db):
    sources = {f"{name}/util.c": f"static void helper(void) {{ {SPIN} }}\n"
               f"void {name}(void) {{ helper(); }}\n" for name in "xy"}
    sources["main.c"] = "void x(void), y(void); int main() { x(); y(); y(); }\n"
    summary = record_sources(db, "gcc -g", sources)
    for text in summary, read(db, "report", "--by", "line"):
        assert " x/util.c:1 " in text and " y/util.c:1 " in text
    symbols = read(db, "report", "--by", "symbol")
    assert sorted(re.findall(r"helper at 0x\w+ in (\S+)", symbols)) == ["x/util.c", "y/util.c"]

    expected = dict(harness.query(
        db, "SELECT file, total_ns FROM line_profile WHERE function = 'helper'"))
    rows = read_json(db, "report", "--by", "symbol")["rows"]
    assert sorted(row["total_ns"] for row in rows if row["symbol"] == "helper") == sorted(
        expected.values())
    offers = refusal("annotate", "--db", db, "helper").split("one of: ")[1].split(", ")
    annotations = [read_json(db, "annotate", offer) for offer in offers]
    assert {each["file"]: each["total_ns"] for each in annotations} == expected


def test_a_full_path_finds_the_newest_recording_though_its_paths_are_relative(db):
    sources = {"spin.c": f"int main() {{ {SPIN} }}\n"}
    record_sources(db, "gcc -g", sources)
    record_sources(db, f"gcc -g -ffile-prefix-map={Path.cwd()}=.", sources)
    assert read(db, "annotate", Path.cwd() / "spin.c").startswith("Recording 2: spin.c")


def test_a_place_from_the_summary_names_its_file(db):
    summary = record_sources(db, "gcc -g", {"spin.c": f"int main() {{ {SPIN} }}\n"})
    assert SPIN in read(db, "annotate", re.search(r"spin\.c:\d+", summary)[0])


def test_a_recursive_function_is_not_told_to_be_inlined(db):
    record_sources(db, "gcc -O1 -g", {"fib.c": """
        long fib(long n) {
            asm volatile("" ::: "r12", "r13", "r14", "r15");
            return n < 2 ? n : fib(n - 1) + fib(n - 2);
        }
        int main() { return !fib(37); }"""})
    (advice,) = read_json(db, "annotate", "fib")["advice"]
    assert "It is recursive" in advice["text"] and "Inline" not in advice["text"]


def test_advice_goes_by_one_overload_alone(db):
    record_sources(db, "g++ -O1 -g", {"over.cpp": f"""
        [[gnu::noipa]] void step(int) {{ asm volatile("" ::: "rbx", "r12", "r13", "r14", "r15"); }}
        [[gnu::noipa]] void step(double) {{ {SPIN} }}
        int main() {{ step(1.0); for (int i = 0; i < 50000000; i++) step(i); }}"""})
    (advice,) = read_json(db, "annotate", "over.cpp")["advice"]
    assert advice["total_ns"] == harness.value(
        db, "SELECT total_ns FROM line_profile WHERE function = 'step' AND line = 2")


def test_a_copy_in_a_macro_is_not_put_down_to_the_compiler(db):
    summary = record_sources(db, "gcc -g", {"macro.c": """#include <string.h>
        #define COPY memcpy(a, b, size)
        char a[60000], b[60000], *p; size_t size = sizeof a;
        int main() { for (int i = 0; i < 50000; i++)
            p = COPY;
        }"""})
    for text in summary, read(db, "annotate", "macro.c"):
        assert re.search("p = COPY;.*memcpy", text) and "inserted" not in text


@pytest.mark.parametrize("name", ["first", "second"])
def test_a_renamed_thread_has_the_time_that_its_name_selects(db, name):
    record_sources(db, "gcc -g -pthread", {"rename.c": f"""#include <pthread.h>
        #include <sys/prctl.h>
        void *run(void *unused) {{
            prctl(PR_SET_NAME, "first"); {SPIN}
            prctl(PR_SET_NAME, "second"); {SPIN}
            return 0;
        }}
        int main() {{ pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0); }}"""})
    (row,) = (row for row in read_json(db, "report", "--by", "thread")["rows"]
              if row["comm"] == name)
    assert row["weight_ns"] == read_json(db, "report", "--comm", name)["weight_ns"]


def test_stacks_that_are_too_deep_are_explained(db):
    summary = record_sources(db, "gcc -g", {"deep.c": f"""
        void dive(int depth) {{ if (depth) dive(depth - 1); else {SPIN} }}
        int main() {{ dive(3000); }}"""})
    assert "cut at the limit of 2,048 frames" in summary


def test_without_a_source_the_summary_names_the_function(db):
    Path("gone.c").write_text(f"void spin(void) {{ {SPIN} }} \nint main() {{ spin(); }}\n")
    harness.run("gcc", "-g", "gone.c")
    Path("gone.c").unlink()
    assert re.search(r"gone\.c:1 +spin\b", harness.record(db, "./a.out").stderr)


def test_an_openmp_region_names_its_function_once(db):
    record_sources(db, "gcc -g -fopenmp", {"region.c": f"""int main() {{
        #pragma omp parallel num_threads(1)
        {SPIN} }}"""})
    assert read_json(db, "report")["rows"][0]["function"] == "main._omp_fn.0"


def test_code_on_line_0_is_explained_and_needs_no_rebuild(db):
    summary = record_sources(db, "clang -gdwarf-5", {"zero.c": f"""int main() {{
        {SPIN}
        asm volatile(".loc 0 0; mov $200000000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx");
        }}"""})
    listing = read(db, "annotate", "zero.c")
    assert re.search(r"% +\?$", listing, re.M) and "?: code that the compiler gave" in listing
    assert "rebuild" not in summary + listing + read(db, "report", "--by", "line")


def test_a_missing_dwo_file_is_named(db):
    Path("split.c").write_text(f"int main() {{ {SPIN} }}\n")
    harness.run("gcc", "-g", "-gsplit-dwarf", "split.c")
    (dwo,) = Path.cwd().glob("*.dwo")
    dwo.unlink()
    summary = harness.record(db, "./a.out").stderr
    for text in summary, read(db, "report"), read(db, "annotate", "split.c"):
        assert f"lacks its debug file {dwo}, so inlined" in text


def test_samples_of_a_build_from_before_an_edit_get_a_warning(db):
    source = f'#include "{harness.WORKLOADS}/burn.h"\nint main(void) {{ BURN(0.1); }}\n'
    for name, text in ("old", source), ("new", "\n" + source):
        with open(name, "w") as file:
            file.write(text)
    harness.record(db, "sh", "-c", "for v in old new; do cp $v e.c; gcc -O2 -g -o e e.c; ./e; done")
    assert "before the last edit" in profctl("annotate", "--db", db, "e.c").stdout
    newest = harness.value(db, "SELECT pid FROM processes WHERE comm = 'e' "
                               "ORDER BY start_ns DESC LIMIT 1")
    assert "Warning" not in profctl("annotate", "--db", db, "--pid", newest, "e.c").stdout
