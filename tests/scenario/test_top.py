"""profctl top, driven through tmux."""
import re
import shlex
import subprocess

import pytest

import awkward
import harness
from harness import PROFCTL, build, profctl, refusal
from recorded import recording, stored_samples, wait_until


class Terminal:
    """An 80x24 window whose shell says afterwards how the command ended, and what it left."""

    def __init__(self, socket, command):
        self.socket = socket
        script = f"""trap : INT QUIT; ulimit -c 0; before=$(stty -g); echo earlier output
            {shlex.join(map(str, command))}
            echo "status $? $([ "$before" = "$(stty -g)" ] && echo restored)"; read _"""
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)

    def tmux(self, *arguments):
        return harness.run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def expect(self, pattern, *options):
        try:
            return wait_until(lambda: re.search(pattern, self.text(*options), re.M))
        except AssertionError:
            pytest.fail(f"no {pattern!r} in:\n{self.text()}")

    def expect_cursor(self, pattern):
        return self.expect(r"\x1b\[(?:\d+;)*7m.*" + pattern, "-e")

    def program_pid(self):
        shell = self.tmux("display-message", "-p", "#{pane_pid}").strip()
        return harness.run("pgrep", "-P", shell).stdout.strip()


@pytest.fixture
def terminal(public_path):
    socket = public_path / "tmux"
    yield lambda *command: Terminal(socket, command)
    subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward.record(tmp_path_factory.mktemp("awkward"))


def open_functions(terminal, store, *environment):
    window = terminal("env", *environment, PROFCTL, "top", "--db", store)
    window.expect_cursor("awkward")
    window.press("Enter")
    window.expect_cursor("hot ")
    return window


def test_it_mines_stacks_as_report_does(terminal, store):
    options = ["--db", store, "--exclude", "hot", "--focus", "nest", "--charge", "cool"]
    window = terminal(PROFCTL, "top", *options)
    window.expect_cursor("awkward")
    window.press("Enter")
    reported = re.search(r"^(.*%) +nest ", profctl("report", *options).stdout, re.M)[1]
    window.expect(r"^ *" + " +".join(reported.split()) + " +nest ")
    assert not re.search(r"% +(hot|cool) ", window.text())


def test_it_opens_a_process_then_a_function_then_its_source(terminal, store):
    window = open_functions(terminal, store)
    reported = re.search(r"^(.*%) +hot ", profctl("report", "--db", store).stdout, re.M)[1]
    window.expect(r"^ *" + " +".join(reported.split()) + " +hot ")
    window.press("Enter")
    window.expect_cursor(rf" {awkward.HOT_LINE} +BURN\(0.3\); /\* </script>")
    window.press("Left", "Down", "Down")
    window.expect_cursor("cool ")
    window.press("Left", "q")
    window.expect("^earlier output\nstatus 0 restored")


def test_library_code_without_source_shows_the_users_line(terminal, db):
    harness.record(db, build("slips.cpp"), "assign", "call_memcpy")
    window = terminal(PROFCTL, "top", "--db", db)
    window.expect_cursor("slips")
    window.press("Enter")
    window.expect_cursor("memcpy/memmove")
    window.press("Enter")
    window.expect("nearest caller in your code")
    window.expect_cursor(r"(first = second|memcpy\(&first)")


def test_events_are_counted_and_named(terminal, db):
    profctl("record", "--db", db, "--event", "page-faults", "--", build("faults.c"))
    window = terminal(PROFCTL, "top", "--db", db)
    window.expect(f"{harness.value(db, 'SELECT weight_events FROM recordings'):,} page faults")
    assert "CPU" not in window.text()


def test_names_stay_text_and_code_without_lines_says_why(terminal, store):
    window = open_functions(terminal, store)
    window.expect("new\ufffdline.?\ufffd\\[2J")
    window.press("Down", "Down", "Down", "Enter")
    window.expect("no lines for ")


def test_it_sorts_scrolls_and_follows_the_windows_size(terminal, store):
    window = open_functions(terminal, store, "COLUMNS=80", "LINES=24")
    window.press("s", "s", "s")
    window.expect(r"sort: total")
    window.expect(r"(?s)^ *\S+ +\S* +\S* +main .* hot ")
    window.tmux("resize-window", "-x", 44, "-y", 6)
    window.expect(r"^ *TOTAL +OWN +SELF +FUNCTION +MODULE\n(?:.*\n){1,3} q quit")
    window.press("End")
    wait_until(lambda: " main " not in window.text() and "TOTAL" in window.text())
    window.tmux("resize-window", "-x", 2, "-y", 1)
    window.press("Home", "PageDown", "Home")
    window.tmux("resize-window", "-x", 120, "-y", 40)
    window.expect(r"\ARecording(.*\n){39} q quit")


@pytest.mark.parametrize("setting, coloured", [("NO_COLOR=1", False), ("NO_COLOR=", True)])
def test_no_color_is_honoured(terminal, store, setting, coloured):
    window = open_functions(terminal, store, setting)
    window.expect("q quit")
    assert bool(re.search(r"\x1b\[3[1-6]m", window.text("-e"))) == coloured


@pytest.mark.parametrize("signal", [1, 2, 3, 11, 15])
def test_a_signal_leaves_the_terminal_as_it_was(terminal, store, signal):
    window = open_functions(terminal, store)
    harness.run("kill", f"-{signal}", window.program_pid())
    window.expect(f"(?s)^earlier output.*status {128 + signal} restored")


@pytest.mark.parametrize("words, message, status", [
    (["TERM=dumb"], "cannot draw on a terminal of type 'dumb'", 1),
    (["TERM=unheard-of"], "cannot draw on a terminal of type 'unheard-of'", 1),
    (["--comm", "absent"], "--comm absent leaves no samples", 1),
    (["--since", "soon"], "soon", 2),
])
def test_bad_input_is_refused_before_the_screen_changes(terminal, store, words, message, status):
    settings, options = (words, []) if "=" in words[0] else ([], words)
    window = terminal("env", *settings, PROFCTL, "top", "--db", store, *options)
    window.expect(f"(?s)^earlier output.*{message}.*status {status} restored", "-J")


def test_without_a_terminal_it_points_to_report(store):
    assert "needs a terminal; in a script, use profctl report" in refusal("top", "--db", store)


def test_without_a_daemon_or_a_recording_it_says_how_to_start_one(terminal, db):
    profctl("record", "--db", db, "--", "true")
    profctl("delete", "--db", db, "1")
    terminal(PROFCTL, "top").expect(r"(?s)systemctl start profd.*record.*status 1", "-J")


@pytest.mark.parametrize("moved", [True, False])
def test_as_rows_reorder_a_moved_cursor_keeps_its_row_and_another_the_top(terminal, db, moved):
    burn = build("burn.c")
    script = f"{burn} 0.1; read _; {burn} 0.3; read _"
    with recording(db, "--", "sh", "-c", script, stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: stored_samples(db) > 50)
        window = terminal(PROFCTL, "top", "--db", db, "--comm", "burn")
        window.expect_cursor(r"/burn 0\.1")
        window.press(*["Up", "Down"] * moved, "p")
        window.expect("PAUSED")
        print(file=recorder.stdin, flush=True)
        window.press("p")
        window.expect(r"/burn 0\.3\n.*/burn 0\.1\n(?s:.*)LIVE")
        window.expect_cursor(r"/burn 0\.1" if moved else r"/burn 0\.3")
        recorder.communicate("\n")
    window.expect("^ q quit")


def test_it_waits_for_the_daemons_first_samples_and_opens_their_source(terminal, host):
    host.start()
    burner = host.spawn(build("burn.c"), 1000)
    window = terminal(*host.enter, "./profctl", "top", "--pid", burner.inner_pid)
    window.expect(r"Always-on profile(?s:.*)LIVE")
    window.expect_cursor(f"{burner.inner_pid} +burn")
    window.press("Enter")
    window.expect_cursor("hot ")
    window.press("p", "Enter")
    window.expect_cursor(r"HOT\(double seconds\)")
    window.expect("PAUSED")


def test_it_follows_the_waits_to_their_line(terminal, db):
    profctl("record", "--db", db, "--off-cpu", "--", build("directory_lock.cpp"))
    window = terminal(PROFCTL, "top", "--db", db, "--state", "blocked")
    window.expect_cursor("directory_lock")
    window.press("Enter")
    window.expect_cursor("list_directory")
    window.press("Enter")
    window.expect_cursor("14 +pthread_mutex_lock")
