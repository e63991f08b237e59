# Builds each tests/fuzz/fuzz_NAME.c with libFuzzer and the sanitizers, and runs it for FUZZ_SECONDS.
# Its seeds are the files in tests/fuzz/seeds/NAME/, and those that the rules below build. What a run
# finds stays in $(BUILD)/corpus/NAME/ for the next; a failing input is $(BUILD)/crash-*.
FUZZ_SECONDS ?= 3
override CC := clang
override SANITIZE := address,undefined
# Warnings are the ordinary build's job.
CFLAGS := -O1 -g -w -fsanitize=fuzzer-no-link
include mk/build.mk

FUZZ_SOURCES := $(wildcard tests/fuzz/fuzz_*.c)
FUZZ_RUNS := $(FUZZ_SOURCES:tests/fuzz/fuzz_%.c=fuzz/%)
SEEDS := $(BUILD)/corpus

.PHONY: fuzz $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz/%: $(BUILD)/tests/fuzz/fuzz_%
	@echo "FUZZ $*"
	@mkdir -p $(SEEDS)/$*
	@G_SLICE=always-malloc $< -seed=1 -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
		-artifact_prefix=$(BUILD)/ $(SEEDS)/$* $(wildcard tests/fuzz/seeds/$*) 2>$<.log || \
		{ tail -n 60 $<.log; exit 1; }

$(BUILD)/tests/fuzz/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer

# Small files, so that most changes land on something that is read.
LINK_SEED = mkdir -p $(@D) && gcc -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16 -o $@ $<

fuzz/unwind_build: $(addprefix $(SEEDS)/unwind_build/,unusual_cfi frames no_cfi)
$(SEEDS)/unwind_build/unusual_cfi: tests/workloads/unusual_cfi.S
	@$(LINK_SEED)
$(SEEDS)/unwind_build/frames: tests/workloads/frames.c
	@$(LINK_SEED) -Os -s
$(SEEDS)/unwind_build/no_cfi: tests/workloads/frames.c
	@$(LINK_SEED) -Os -s -fno-asynchronous-unwind-tables

fuzz/go_table: $(addprefix $(SEEDS)/go_table/,GO_1_18 GO_1_20)
$(SEEDS)/go_table/GO_%: tests/workloads/go_table.S
	@$(LINK_SEED) -D$(@F) -nostdlib -static -s

$(addprefix fuzz/,control unwind_table worker_results): fuzz/%: $(SEEDS)/%/small
DECODE_SEED = mkdir -p $(@D) && sed 's/\#.*//' $< | tr -d ' \n' | basenc --base16 --decode >$@
$(SEEDS)/%/small: tests/fuzz/seeds/%.hex
	@$(DECODE_SEED)
WORKER_SEEDS := $(addprefix $(SEEDS)/worker_results/,description code)
fuzz/worker_results: $(WORKER_SEEDS)
$(WORKER_SEEDS): $(SEEDS)/worker_results/%: tests/fuzz/seeds/worker_%.hex
	@$(DECODE_SEED)

-include $(FUZZ_SOURCES:%.c=$(BUILD)/%.d)

fuzz/symbolizer: $(addprefix $(SEEDS)/symbolizer/,dwarf-4 dwarf-5 parts package)
$(SEEDS)/symbolizer/dwarf-%: tests/workloads/inlines.c
	@$(LINK_SEED) -O2 -g$(@F)
$(SEEDS)/symbolizer/parts: tests/workloads/parts.c
	@$(LINK_SEED) -O2 -shared -fPIC -fstack-protector-all
$(SEEDS)/symbolizer/package: tests/workloads/contiguous.c
	@$(LINK_SEED) -O2 -shared -gdwarf-4 -gsplit-dwarf -dumpdir $(BUILD)/
	@dwp -e $@ -o $(BUILD)/seed.dwp
	@for name in info.dwo abbrev.dwo str.dwo str_offsets.dwo cu_index; do \
		objcopy --dump-section .debug_$$name=$(BUILD)/seed.section $(BUILD)/seed.dwp $(BUILD)/seed.copy && \
		objcopy --add-section .debug_$$name=$(BUILD)/seed.section $@ || exit; done

fuzz/places: $(addprefix $(SEEDS)/places/,inlines marked)
$(SEEDS)/places/%: tests/workloads/%.c
	@$(LINK_SEED) -O2 -g -Iinclude
