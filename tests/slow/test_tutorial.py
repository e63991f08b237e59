"""The tutorial's commands, run as they stand, give the answers that it shows."""
import os
import re

from harness import BUILD, ROOT, run

# What does not depend on the machine: lines of the example, titles of findings, and the verdict.
LANDMARK = re.compile(r"word_count\.cpp:2[46]\b|^\d\. [^%]+(?=: )|^\w+ overall", re.MULTILINE)


def steps():
    text = (ROOT / "docs" / "tutorial.md").read_text()
    for command, shown in re.findall(r"(?m)^    \$ (.*)\n((?:(?:    (?!\$).*)?\n)*)", text):
        yield command, re.sub(r"(?m)^    ", "", shown)


def test_the_tutorial_leads_to_a_faster_program(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "COLUMNS": "100"}
    seen = set()
    for command, shown in steps():
        result = run("sh", "-c", command.removeprefix("sudo "), env=environment)
        landmarks = set(LANDMARK.findall(result.stdout + result.stderr))
        assert set(LANDMARK.findall(shown)) <= landmarks, result.stdout + result.stderr
        seen |= landmarks
    assert {"1. Calls to std::map::operator[]", "Faster overall"} <= seen
