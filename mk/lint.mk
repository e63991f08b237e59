# Formatting and static checks, on the product and its tests alike.
include mk/build.mk

find_files = $(sort $(shell find . \( -name .git -o -name build \) -prune -o -type f \( $(1) \) -printf '%P\n'))
C_FILES := $(call find_files,-name '*.[ch]' -o -name '*.cpp')
SCRIPTS := $(shell grep -lE '^\#!/(usr/)?bin/(env )?(ba)?sh' $(call find_files,-perm -u+x))
TIDY := $(addprefix tidy/,$(filter %.c %.cpp,$(C_FILES)))

.PHONY: lint format

# Only Debian's own build of Node.js finds Debian's modules without NODE_PATH.
lint: $(TIDY)
	@clang-format --dry-run -Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	flake8
	NODE_PATH=/usr/share/nodejs eslint --format unix cli/export/html

format:
	@clang-format -i $(C_FILES)

TIDY_FLAGS = $(COMPILE_FLAGS)
tidy/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)
# Some workloads are for gcc alone, and use its attributes.
WORKLOAD_FLAGS := -O2 -Wall -Wextra -Wno-unknown-attributes -Iinclude
tidy/tests/workloads/%: TIDY_FLAGS = $(WORKLOAD_FLAGS)
tidy/%.cpp: TIDY_FLAGS = -std=c++17 -O2 -Wall -Wextra
tidy/tests/workloads/%.cpp: TIDY_FLAGS = -std=c++17 $(WORKLOAD_FLAGS)
$(addprefix tidy/,$(SKELETON_USERS)): $(SKELETONS)

# The analyzer follows a function's paths until this budget is spent. Its default is three times
# as much, which CI has no time for: `make lint ANALYZER_NODES=225000`.
ANALYZER_NODES ?= 75000

.PHONY: $(TIDY)
$(TIDY): tidy/%: %
	@echo "TIDY $*"
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
