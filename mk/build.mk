# Compiles and links. Every .c file in a product folder is built; each program takes what it uses
# from one archive. Run from the top of the tree.
BUILD ?= build
CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool)

LIBRARIES := glib-2.0 libbpf libdw libelf sqlite3 libsystemd jansson smartcols libzstd zlib liblzma \
	libseccomp libdeflate inih
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(CI),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -ffreestanding -I. -Wall -Wextra \
	$(if $(CI),-Werror) -idirafter /usr/include/$(shell $(CC) -print-multiarch)
LINK_LIBRARIES := -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lZydis -liberty -lm \
	-lncursesw -ltinfo
LINK = $(CC) $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	$(LINK_LIBRARIES)

FOLDERS := analysis cli common daemon store symbolizer
SOURCES := $(sort $(shell find $(wildcard $(FOLDERS)) -name '*.c'))
TEST_SOURCES := $(wildcard tests/unit/test_*.c)
TEST_SUPPORT := $(filter-out $(TEST_SOURCES),$(wildcard tests/unit/*.c))
HOST_SOURCE := tests/tools/made_up_host.c
TOOL_SOURCES := tests/tools/single_step.c tests/tools/tracee.c
BENCH_SOURCES := $(wildcard bench/*.c)
UNIT_TESTS := $(TEST_SOURCES:%.c=$(BUILD)/%)
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))
ARCHIVE := $(BUILD)/libprofd.a
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: programs bench-tools test-tools unit-tests
.DELETE_ON_ERROR:
.SECONDARY:

programs: $(BUILD)/profd $(BUILD)/profctl $(BUILD)/profd-symbolizer $(BUILD)/profd-events

$(BUILD)/profd: $(BUILD)/daemon/main.o $(ARCHIVE)
	@$(LINK)

$(BUILD)/profctl: $(BUILD)/cli/main.o $(ARCHIVE)
	@$(LINK)

$(BUILD)/profd-symbolizer: $(BUILD)/symbolizer/worker/main.o $(ARCHIVE)
	@$(LINK)

$(BUILD)/profd-events: $(BUILD)/daemon/opener/main.o $(ARCHIVE)
	@$(LINK)

# Of two equal names in an archive, a program would silently get either. Linking all finds them.
$(ARCHIVE): $(call objects,$(filter-out %/main.c,$(SOURCES)))
	@$(LD) -r -S -o $@ $^
	@rm $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(COMPILE_FLAGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The compiler does not report what EMBED_TEXT includes, nor headers from a system folder.
$(call objects,$(filter store/%,$(SOURCES))): $(shell find schema store -name '*.sql')
$(BUILD)/cli/export/html/assets.o: $(filter-out %.c,$(wildcard cli/export/html/*))
$(BUILD)/cli/export/svg.o: cli/export/frame.svg
SKELETON_USERS := $(shell grep -rl '\.skel\.h>' daemon)
$(call objects,$(SKELETON_USERS)): $(SKELETONS)

# Linking the object drops its DWARF, and keeps the BTF that CO-RE needs.
$(BUILD)/generated/%.skel.h: bpf/%.bpf.c $(wildcard bpf/*.h) common/probe_site.h
	@mkdir -p $(@D)
	@echo "BPF $<"
	@$(CLANG) $(BPF_FLAGS) -c -o $(@D)/$*.debug.o $<
	@$(BPFTOOL) gen object $(@D)/$*.o $(@D)/$*.debug.o
	@$(BPFTOOL) gen skeleton $(@D)/$*.o name $*_bpf >$@

$(BUILD)/examples/%: examples/%.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -g -o $@ $<

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(call objects,$(TEST_SUPPORT)) $(ARCHIVE)
	@$(LINK) -lcmocka

$(BUILD)/tests/tools/single_step: $(call objects,$(TOOL_SOURCES)) $(ARCHIVE)
	@$(LINK)

bench-tools: $(BENCH_SOURCES:%.c=$(BUILD)/%)

REPLAYED := collector_new timer_new sampler_read sampler_take_lost side_band_next
$(BUILD)/bench/replay: $(BUILD)/daemon/main.o $(BUILD)/bench/replay.o $(ARCHIVE)
	@$(LINK) $(foreach name,$(REPLAYED),-Xlinker --wrap=$(name))

$(BUILD)/bench/%: $(BUILD)/bench/%.o $(ARCHIVE)
	@$(LINK)

$(BUILD)/bench/store_load $(BUILD)/tests/unit/test_store_month: $(call objects,$(HOST_SOURCE))

test-tools: $(BUILD)/tests/tools/single_step $(BUILD)/tests/unit/test_store_month

unit-tests: $(UNIT_TESTS)
	@for test in $^; do G_SLICE=always-malloc $$test || exit; done

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) $(TEST_SOURCES) $(TEST_SUPPORT) $(TOOL_SOURCES) \
	$(BENCH_SOURCES) $(HOST_SOURCE))
