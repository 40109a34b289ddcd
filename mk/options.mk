# Upstream is slow under emulation, so the default tests compare only some commands with it.

.PHONY: check-upstream-state
check-upstream-state: test-programs
	BUILD=$(BUILD) tests/guest/boot -t 1500 \
		EVERY_COMMAND=1 ONLY=same_settings $(CURDIR)/tests/guest/runner $(CURDIR)/tests/guest/options.sh
