# The man pages, made from each --help and the sections in man/. The programs must be built.
BUILD ?= build
MAN := $(BUILD)/man
VERB_TABLE := $(BUILD)/profctl --help | sed -n 's/^  \([a-z]\)/\1/p'
VERBS := $(shell $(VERB_TABLE) | cut -d' ' -f1)
PAGES := profctl.1 $(VERBS:%=profctl-%.1) profd.conf.5 profd.8
SOURCES := scripts/manual $(wildcard man/*)

.PHONY: manual
.DELETE_ON_ERROR:

manual: $(PAGES:%=$(MAN)/%)

$(MAN):
	@mkdir -p $@

$(MAN)/profctl.1: $(BUILD)/profctl $(SOURCES) | $(MAN)
	@scripts/manual profctl 1 "record and read CPU profiles" $< >$@

$(MAN)/profctl-%.1: $(BUILD)/profctl $(SOURCES) | $(MAN)
	@scripts/manual profctl-$* 1 "$$($(VERB_TABLE) | sed -n 's/^$*  *\(.\)/\l\1/p')" $< $* >$@

$(MAN)/profd.8: $(BUILD)/profd $(SOURCES) | $(MAN)
	@scripts/manual profd 8 "always-on sampling profiler" $< >$@

$(MAN)/profd.conf.5: man/profd.conf.5 | $(MAN)
	@cp $< $@
