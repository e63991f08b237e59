"""Instruction parts, against a reading of objdump's text that knows how parts.c is written.

That reading uses no CFI and no flow analysis. It holds only because parts.c marks the places where
its functions move the stack for any other reason than their frame.
"""
import itertools
import re

import pytest

from harness import build
from symbols import disassemble, symbolize

BUILDS = r"push |(sub \$(?!0xffff)|and \$|add \$0xffff).*,%rsp|mov %rsp,%rbp|or[qlb] \$0x0,\(%rsp\)"
UNDOES = r"pop |leave|ret|(add \$|sub \$0xffff|mov |lea ).*,%rsp|mov -0x8\(%rbp\),%rbx"
SOURCE_FUNCTIONS = 13


def jump_target(text):
    found = re.match(r"j\w+ ([0-9a-f]+) <", text)
    return found and int(found[1], 16)


def is_tail_jump(instruction):
    if instruction.function == "calls_last_by_pointer":
        return instruction.text.startswith("jmp *")
    return re.match(r"j\w+ .*@plt>", instruction.text)


def canary_parts(code):
    parts = {}
    for i, instruction in enumerate(code):
        if "%fs:0x28" not in instruction.text:
            continue
        register = instruction.text.split(",")[-1]
        if not parts:
            store = next(j for j in range(i, len(code)) if f"mov {register}," in code[j].text)
            cleared = code[store + 1].text == f"xor {register},{register}".replace("%r", "%e")
            parts.update(dict.fromkeys([i, store] + [store + 1] * cleared, "prologue"))
            slot = code[store].text.split(",")[-1]
        else:
            branch = next(j for j in range(i, len(code)) if code[j].text.startswith("j"))
            reads = [j for j in range(i - 3, branch)
                     if f"{slot}," in code[j].text or (j > i and code[j].text.startswith("cmp"))]
            parts.update(dict.fromkeys([i, branch] + reads, "epilogue"))
    return parts


def probe_loop_parts(code):
    uses = [i for i, instruction in enumerate(code) if "%r11" in instruction.text]
    return dict.fromkeys(range(uses[0], uses[-1] + 2), "prologue") if uses else {}


def expected_parts(code, targets):
    special = canary_parts(code)
    if code[0].function == "has_large_buffer":
        special.update(probe_loop_parts(code))
    marked_as_body = False
    for i, instruction in enumerate(code):
        text = instruction.text
        if i > 0 and code[i - 1].text.startswith("call") and instruction.address not in targets:
            yield "return"
        elif i == 0 and not instruction.function.endswith(".cold"):
            yield "prologue"
        elif i in special:
            yield special[i]
        elif marked_as_body:
            yield "body"
        elif re.match(BUILDS, text):
            yield "prologue"
        else:
            yield "epilogue" if re.match(UNDOES, text) or is_tail_jump(instruction) else "body"
        marked_as_body = "body_begins" in text or (marked_as_body and "body_ends" not in text)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("flags", [
    "-fno-stack-protector", "-fstack-protector-all", "-fno-omit-frame-pointer",
    "-fcf-protection -fstack-clash-protection"])
def test_every_instruction_has_its_part(compiler, level, flags):
    library = build("parts.c", "-shared", "-fPIC", "-nostartfiles", level, *flags.split(),
                    compiler=compiler)
    code = disassemble(library, "-j", ".text")
    targets = {jump_target(each.text) for each in code}
    functions = [list(group) for _, group in itertools.groupby(code, lambda each: each.function)]
    assert len(functions) >= SOURCE_FUNCTIONS
    expected = [part for function in functions for part in expected_parts(function, targets)]
    found = [answer["part"] for answer in symbolize(library, [each.address for each in code])]
    wrong = [f"{each.function}: {each.text} is {truth}, not {part}"
             for each, part, truth in zip(code, found, expected) if part != truth]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_shrink_wrapped_prologue_is_found_after_the_early_exit(compiler):
    library = build("parts.c", "-shared", "-fPIC", compiler=compiler)
    code = [each for each in disassemble(library) if each.function == "shrink_wrapped"]
    parts = [answer["part"] for answer in symbolize(library, [each.address for each in code])]
    first_branch = next(i for i, each in enumerate(code) if jump_target(each.text))
    pushes = [i for i, each in enumerate(code) if each.text.startswith("push")]
    assert min(pushes) > first_branch
    assert {parts[i] for i in pushes} == {"prologue"}
