# The programs find each other by these relative places: see common/programs.c.
BUILD ?= build
PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall

install:
	install -D $(BUILD)/profctl "$(ROOT)/bin/profctl"
	install -D $(BUILD)/profd "$(ROOT)/sbin/profd"
	install -D $(BUILD)/profd-symbolizer "$(ROOT)/libexec/profd/profd-symbolizer"

uninstall:
	rm -f "$(ROOT)/bin/profctl" "$(ROOT)/sbin/profd"
	rm -rf "$(ROOT)/libexec/profd"
