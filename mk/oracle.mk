# Each kernel takes a minute under emulation, so the default tests hold the report against one only.

.PHONY: oracle
oracle: test-programs
	EVERY_KERNEL=1 BUILD=$(BUILD) bats tests/cli/oracle.bats
