"""Asks profctl and independent tools about the same addresses."""
import json
import os
import re
from collections import namedtuple

from harness import WORKLOADS, profctl, run

Instruction = namedtuple("Instruction", "address function text")


def disassemble(binary, *options):
    """Every instruction but padding, under the label that objdump gives it."""
    found, function = [], None
    for line in run("objdump", "-d", "--no-show-raw-insn", *options, binary).stdout.splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            function = label[1]
        elif (code := re.match(r" *([0-9a-f]+):\t(.*)", line)) and not re.search(
                r"\bnop|^int3|^xchg +%ax,%ax", code[2]):
            found.append(Instruction(int(code[1], 16), function, " ".join(code[2].split())))
    return found


def addresses_in(binary, pattern):
    """Those of the functions whose symbols match; never none."""
    found = [each.address for each in disassemble(binary) if re.search(pattern, each.function)]
    assert found, pattern
    return found


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def symbolize(binary, addresses, *options, **keywords):
    output = profctl("symbolize", "--json", *options, binary, input=as_input(addresses), **keywords)
    answers = [json.loads(line) for line in output.stdout.splitlines()]
    assert [int(answer["address"], 16) for answer in answers] == list(addresses)
    return answers


def frames(binary, addresses, *options):
    return [answer["frames"] for answer in symbolize(binary, addresses, *options)]


def outermost(binary, pattern):
    """The names that the matching symbols' code is charged to."""
    return {chain[-1]["function"] for chain in frames(binary, addresses_in(binary, pattern))}


def llvm_frames(binary, addresses):
    """llvm-symbolizer's answers in profctl's terms. It names frames by their symbols."""
    output = run("llvm-symbolizer-16", "--output-style=JSON", "--no-demangle", f"--obj={binary}",
                 input=as_input(addresses)).stdout
    return [[{"symbol": frame["FunctionName"] or None,
              "file": os.path.normpath(frame["FileName"]) if frame["Line"] else None,
              "line": frame["Line"] or None} for frame in json.loads(line)["Symbol"]]
            for line in output.splitlines()]


def same_chain(ours, theirs):
    """The same depth, files, lines and inlined functions.

    The outermost name is left out, since any of a function's aliases is right. An inlined function
    with no symbol has a bare name in llvm-symbolizer and a qualified one in profctl.
    """
    def place(frame):
        return (frame["file"], frame["line"]) if frame["line"] else None

    def same_function(our, their):
        name = their["symbol"] or ""
        return our["symbol"] == their["symbol"] or (our["function"] or "").endswith(name)

    return (list(map(place, ours)) == list(map(place, theirs))
            and all(map(same_function, ours[:-1], theirs[:-1])))


def differences_from_llvm(binary, addresses, reference=None):
    """`reference` is the same code with debug information in a form that llvm-symbolizer reads."""
    answers = zip(addresses, frames(binary, addresses), llvm_frames(reference or binary, addresses))
    return [(hex(address), ours, theirs) for address, ours, theirs in answers
            if not same_chain(ours, theirs)]


def line_of(workload, text):
    lines = (WORKLOADS / workload).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def split_off(binary, stripped, debug_file, link=False):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, binary, stripped)


def build_id_path(folder, binary):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    return folder / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
