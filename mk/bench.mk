# `make bench` runs tests/bench/*.bench; `make bench BENCH='report record'` only those.

BENCH ?= $(basename $(notdir $(sort $(wildcard tests/bench/*.bench))))
BENCH_DIR ?= $(abspath $(BUILD))/bench

.PHONY: bench
bench:
	@scripts/deps bench
	@$(MAKE) -s test-programs
	@mkdir -p $(BENCH_DIR)
	@status=0; for name in $(BENCH); do \
		printf '\n## %s\n\n' $$name; \
		BENCH_DIR=$(BENCH_DIR) BUILD=$(abspath $(BUILD)) tests/own-mounts tests/bench/$$name.bench || status=1; \
	done; exit $$status
