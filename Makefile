# The targets that people type. Those that need packages install them first, and then build in a
# second make, which reads the new libraries' flags. The rules are in mk/.
BUILD ?= build
PYTHON ?= /usr/bin/python3
SUBMAKE = $(MAKE) --no-print-directory
# Shares the caller's job slots if it has any, and otherwise uses every core.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
export BUILD PYTHONDONTWRITEBYTECODE = 1

.PHONY: all install uninstall demo test test-all test-slow test-guest test-sanitized fuzz \
	lint format bench soak clean

all:
	@scripts/packages check build
	+@$(SUBMAKE) -f mk/build.mk programs
	+@$(SUBMAKE) -f mk/manual.mk

install: all
install uninstall:
	+@$(SUBMAKE) -f mk/install.mk $@

demo:
	@scripts/packages install build demo
	+@$(SUBMAKE) $(JOBS) -f mk/build.mk programs $(BUILD)/examples/word_count
	$(BUILD)/profctl record --db $(BUILD)/demo.db --freq 10000 -- $(BUILD)/examples/word_count
	$(BUILD)/profctl annotate --db $(BUILD)/demo.db word_count.cpp | cat

test:
	@scripts/packages install build test
	+@$(SUBMAKE) $(JOBS) -f mk/build.mk programs test-tools unit-tests
	$(PYTHON) -m pytest

test-all:
	+@for suite in test test-slow test-guest fuzz; do $(SUBMAKE) $$suite || exit; done

test-slow:
	@scripts/packages install build test slow
	+@$(SUBMAKE) $(JOBS) -f mk/build.mk programs test-tools
	$(PYTHON) -m pytest tests/slow

# GUEST_KERNELS=6.1 runs one guest.
test-guest:
	@scripts/packages install build guest
	$(PYTHON) -m pytest tests/guest

test-sanitized:
	@scripts/packages install build test
	+@$(SUBMAKE) $(JOBS) -f mk/build.mk unit-tests BUILD=$(BUILD)/sanitized SANITIZE=address,undefined

fuzz:
	@scripts/packages install build fuzz
	+@$(SUBMAKE) $(JOBS) -f mk/fuzz.mk fuzz BUILD=$(BUILD)/fuzz

lint format:
	@scripts/packages install build lint
	+@$(SUBMAKE) $(JOBS) -f mk/lint.mk $@

bench:
	@scripts/packages install build bench
	+@$(SUBMAKE) $(JOBS) -f mk/build.mk programs bench-tools
	@for benchmark in bench/bench_*.py; do PYTHONPATH=tests $(PYTHON) $$benchmark || exit; done

soak: all
	PYTHONPATH=tests $(PYTHON) bench/long_soak.py

clean:
	rm -rf $(BUILD)
