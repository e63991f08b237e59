"""At every instruction, both walks give the stack that the calls made so far have built."""
import shutil

import harness
import stepping


def test_from_the_loaders_entry_to_exit():
    program = harness.build("frames.c", "-fstack-clash-protection", "-Wl,-z,lazy")
    stepping.assert_exact("loader", program, at_least=20000)


def test_hand_written_cfi():
    stepping.assert_exact("entry", harness.build("unusual_cfi.S"), at_least=500)


def test_the_check_notices_cfi_that_lies():
    _, faults = stepping.step("entry", harness.build("unusual_cfi.S", "-DWRONG_CFI"))
    assert {walk for _, walk, _ in faults} == {"kernel", "daemon"}
    assert len({place for _, _, place in faults}) == 1


def test_stripped_code_without_cfi():
    stepping.assert_exact("entry", harness.build("frames.c", "-s", *stepping.NO_CFI))


def test_a_file_without_section_headers(tmp_path):
    program = shutil.copy(harness.build("frames.c"), tmp_path)
    harness.run("llvm-objcopy-16", "--strip-sections", program)
    stepping.assert_exact("entry", program)


def test_a_stack_from_makecontext_is_complete():
    stepping.assert_exact("trap", harness.build("coroutine.c"), at_least=100)
