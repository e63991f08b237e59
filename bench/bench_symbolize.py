"""profctl symbolize against llvm-symbolizer-16 on 20,000 addresses, cold start included.

The two run in alternation, and each figure is a median. Both print JSON with inline chains and
demangled names; profctl also finds each instruction's part.
"""
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROFCTL = ROOT / os.environ.get("BUILD", "build") / "profctl"
ADDRESSES = 20000
ROUNDS = 5


def write_addresses(binary, path):
    listing = subprocess.check_output(
        ["objdump", "-d", "--no-show-raw-insn", "-j", ".text", binary], text=True)
    every = re.findall(r"(?m)^ *([0-9a-f]+):\t", listing)
    path.write_text("".join(f"0x{each}\n" for each in random.Random(1).sample(every, ADDRESSES)))


def measure(command, addresses):
    """Seconds of wall time and of CPU time."""
    with addresses.open() as source:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def compare(language, binary, addresses):
    write_addresses(binary, addresses)
    commands = [[PROFCTL, "symbolize", "--json", binary],
                ["llvm-symbolizer-16", "--output-style=JSON", f"--obj={binary}"]]
    rounds = [[measure(command, addresses) for command in commands] for _ in range(ROUNDS)]
    (our_wall, our_cpu), (their_wall, their_cpu) = (
        map(statistics.median, zip(*runs)) for runs in zip(*rounds))
    print(f"{language:5}{Path(binary).name:16}{our_wall:8.2f}{our_cpu:7.2f}"
          f"{their_wall:13.2f}{their_cpu:7.2f}{their_cpu / our_cpu:11.1f}x")


def main():
    print(f"{ADDRESSES:,} addresses{'profctl':>20}{'llvm-symbolizer':>20}")
    print(f"{'wall s':>29}{'CPU s':>7}{'wall s':>13}{'CPU s':>7}{'CPU ratio':>12}")
    with tempfile.TemporaryDirectory() as name:
        rust = Path(name, "inventory")
        subprocess.run(["/usr/bin/rustc", "-O", "-g", "-o", rust,
                        ROOT / "tests/workloads/inventory.rs"], check=True)
        for language, binary in [("C", "/usr/bin/python3.11d"),
                                 ("C++", "/usr/lib/x86_64-linux-gnu/libasan.so.8"), ("Rust", rust)]:
            compare(language, binary, Path(name, "addresses"))


if __name__ == "__main__":
    main()
