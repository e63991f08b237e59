"""make install, the man pages and the completion. tests/guest starts what is installed."""
import re
import shlex

import pytest

import harness

PREFIX = "opt/profiler"


def make(target, root):
    harness.run("make", "-C", harness.ROOT, target, f"DESTDIR={root}", f"PREFIX=/{PREFIX}")


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix():
    with harness.public_directory() as root:
        make("install", root)
        yield root / PREFIX


def verbs():
    names = re.findall(r"^  ([a-z]+) ", harness.profctl("--help").stdout, re.M)
    assert "record" in names
    return names


def flags(*command):
    text = harness.run(*command, "--help").stdout
    found = set(re.findall(r"(?<!\S)--[a-z][a-z-]*(?==|  )", text))
    assert "--help" in found
    return found


def manual(prefix, page):
    result = harness.run("groff", "-man", "-ww", "-Tascii", "-P-cbou",
                         prefix / "share/man" / f"man{page[-1]}" / page)
    assert result.stderr == ""
    return result.stdout


def completions(prefix, line):
    program = line.split()[0]
    script = f"""
        PATH={prefix}/bin:{prefix}/sbin:$PATH
        . /usr/share/bash-completion/bash_completion
        . {prefix}/share/bash-completion/completions/{program}
        COMP_LINE={shlex.quote(line)}
        COMP_POINT=${{#COMP_LINE}}
        COMP_WORDS=({shlex.join(line.split(" "))})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _{program} {program}
        echo "${{COMPREPLY[@]}}"
    """
    return set(harness.run("bash", "-c", script).stdout.split())


def test_the_installed_programs_find_each_other(prefix, db):
    harness.run(prefix / "bin/profctl", "record", "--db", db, "--", harness.build("consume.c"), 0.2)
    assert harness.query(db, "SELECT function FROM function_profile ORDER BY self_ns DESC "
                         "LIMIT 1") == [("consume",)]


def test_the_installed_header_compiles(prefix):
    harness.run("gcc", "-fsyntax-only", "-I", prefix / "include", harness.WORKLOADS / "marked.c")


def test_the_units_name_the_installed_programs(prefix):
    units = "".join(path.read_text() for path in (prefix / "lib/systemd/system").iterdir())
    assert set(re.findall(r"^ExecStart=(.*)", units, re.M)) == {
        f"/{PREFIX}/sbin/profd", f"/{PREFIX}/libexec/profd/profd-events"}


def test_a_configuration_outlives_install_and_uninstall(tmp_path):
    make("install", tmp_path)
    config = tmp_path / "etc/profd/profd.conf"
    config.write_text("[profd]\nfreq = 7\n")
    make("install", tmp_path)
    make("uninstall", tmp_path)
    assert files_under(tmp_path) == {"etc/profd/profd.conf"}
    assert config.read_text() == "[profd]\nfreq = 7\n"


def test_each_setting_is_in_the_example_and_the_manual(prefix, tmp_path):
    example = (prefix / "share/doc/profd/examples/profd.conf").read_text()
    (tmp_path / "all.conf").write_text(re.sub(r"^#(?=\S)", "", example, flags=re.M))
    harness.run(prefix / "sbin/profd", "--check", "--config", tmp_path / "all.conf")
    for flag in flags(prefix / "sbin/profd") - {"--help", "--version", "--check", "--config"}:
        assert f"#{flag[2:]} = " in example
        assert f"{flag[2:]} = " in manual(prefix, "profd.conf.5")


def test_each_verb_is_in_the_manual_and_the_completion(prefix):
    assert set(verbs()) <= set(manual(prefix, "profctl.1").split())
    assert set(verbs()) <= completions(prefix, "profctl ")


def test_each_flag_is_in_the_manual_and_the_completion(prefix):
    commands = {f"profctl-{verb}.1": ["profctl", verb] for verb in verbs()} | {"profd.8": ["profd"]}
    for page, (program, *verb) in commands.items():
        expected = flags(harness.BUILD / program, *verb)
        assert expected <= set(re.findall(r"--[a-z-]+", manual(prefix, page))), page
        assert expected == completions(prefix, " ".join([program, *verb, "--"])), page


def test_values_are_completed(prefix, db):
    harness.profctl("record", "--db", db, "--name", "before", "--", "true")
    assert completions(prefix, f"profctl report --db {db} --recording ") == {"1", "before"}
    assert completions(prefix, "profctl report --by f") == {"file", "function"}
    assert completions(prefix, f"profctl diff --db {db} b") == {"before"}
    assert completions(prefix, "profctl timeline --by s") == {"span"}
    assert completions(prefix, "profctl report --sort c") == {"calls"}
    assert {"html", "svg", "folded"} <= completions(prefix, "profctl export --format ")
    assert completions(prefix, "profctl export --format prof") == set()
    assert completions(prefix, "profctl tree --state b") == {"blocked"}
    assert completions(prefix, "profctl record --event pa") == {"page-faults"}
    assert completions(prefix, "profctl report --since ") == set()
    assert db.name in completions(prefix, "profctl report --db prof")


def test_the_names_of_spans_and_events_are_completed(prefix, db):
    harness.profctl("record", "--db", db, "--span", "nesting=nest", "--probe", "turn=pong",
                    "--count", "ping", "--", harness.build("known_calls.c"), "briefly")
    assert completions(prefix, f"profctl spans --db {db} ") == {"nesting"}
    assert completions(prefix, f"profctl tree --db {db} --span ") == {"nesting"}
    assert completions(prefix, f"profctl events --db {db} ") == {"nesting", "turn"}
    assert completions(prefix, f"profctl record --db {db} --span ") == set()
    assert "perfetto" in completions(prefix, "profctl export --format p")
