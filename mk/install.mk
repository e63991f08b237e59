# The programs find each other by these relative places: see common/programs.c.
BUILD ?= build
PREFIX ?= /usr/local
# systemd looks in these under /usr and /usr/local. The configuration is in /etc for any PREFIX.
UNIT_DIR ?= $(PREFIX)/lib/systemd/system
SYSUSERS_DIR ?= $(PREFIX)/lib/sysusers.d

ROOT = $(DESTDIR)$(PREFIX)
CONFIG = $(DESTDIR)/etc/profd/profd.conf
UNITS := profd.service profd-events.socket profd-events@.service
# The group, the units and /etc are for root to change. Anyone can install under their own PREFIX.
IS_LIVE := $(if $(DESTDIR),,$(filter 0,$(shell id -u)))
HAS_SYSTEMD := $(if $(IS_LIVE),$(wildcard /run/systemd/system))

.PHONY: install install-programs install-manual install-service install-config uninstall

install: install-programs install-manual install-service $(if $(DESTDIR)$(IS_LIVE),install-config)
ifneq ($(HAS_SYSTEMD),)
	systemd-sysusers "$(SYSUSERS_DIR)/profd.conf"
	systemctl daemon-reload
endif

install-programs:
	install -D -t "$(ROOT)/bin" $(BUILD)/profctl
	install -D -t "$(ROOT)/sbin" $(BUILD)/profd
	install -D -t "$(ROOT)/libexec/profd" $(BUILD)/profd-symbolizer $(BUILD)/profd-events
	install -D -m 644 -t "$(ROOT)/include" include/profd.h

install-manual:
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/man/*.1
	install -D -m 644 -t "$(ROOT)/share/man/man5" $(BUILD)/man/*.5
	install -D -m 644 -t "$(ROOT)/share/man/man8" $(BUILD)/man/*.8
	install -D -m 644 -t "$(ROOT)/share/doc/profd/docs" docs/*.md
	install -D -m 644 completion/profctl.bash "$(ROOT)/share/bash-completion/completions/profctl"
	ln -sf profctl "$(ROOT)/share/bash-completion/completions/profd"

install-service:
	for unit in $(UNITS); do sed 's|@PREFIX@|$(PREFIX)|' systemd/$$unit | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNIT_DIR)/$$unit" || exit; done
	install -D -m 644 systemd/profd.sysusers "$(DESTDIR)$(SYSUSERS_DIR)/profd.conf"
	install -D -m 644 -t "$(ROOT)/share/doc/profd/examples" systemd/sys-admin.conf systemd/profd.conf

install-config:
	test -e "$(CONFIG)" || test -L "$(CONFIG)" || install -D -m 644 systemd/profd.conf "$(CONFIG)"

# Keeps the configuration, the store and the group.
uninstall:
	$(if $(HAS_SYSTEMD),test ! -e "$(UNIT_DIR)/profd.service" || systemctl disable --now profd)
	rm -f "$(ROOT)/bin/profctl" "$(ROOT)/sbin/profd" "$(DESTDIR)$(SYSUSERS_DIR)/profd.conf"
	rm -f "$(ROOT)/include/profd.h"
	rm -f $(UNITS:%="$(DESTDIR)$(UNIT_DIR)/%")
	rm -f "$(ROOT)"/share/man/man1/profctl*.1 "$(ROOT)/share/man/man5/profd.conf.5"
	rm -f "$(ROOT)/share/man/man8/profd.8"
	rm -f $(patsubst %,"$(ROOT)/share/bash-completion/completions/%",profctl profd)
	rm -rf "$(ROOT)/libexec/profd" "$(ROOT)/share/doc/profd"
	$(if $(HAS_SYSTEMD),systemctl daemon-reload)
