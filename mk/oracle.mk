# Each kernel takes a minute under emulation, so the default tests compare the report with one only.

.PHONY: oracle
oracle: test-programs
	for kernel in 6.1 6.12 newest; do \
		KERNEL=$$kernel BUILD=$(BUILD) bats --filter-tags matrix tests/cli/oracle.bats || exit; done
	for kernel in 6.12 newest; do \
		KERNEL=$$kernel BUILD=$(BUILD) bats tests/cli/reboot.bats || exit; done
