# `make duckdb` fetches DuckDB's library, which `query` and Parquet need, and `make install` then
# puts it beside ours, where it is found first.

DUCKDB_COPY := $(BUILD)/trace-cmd-duckdb

.PHONY: duckdb install-duckdb
duckdb:
	$(Q)scripts/get-duckdb $(DUCKDB_COPY)

install: install-duckdb
install-duckdb:
	$(Q)[ ! -d $(DUCKDB_COPY) ] || install -D -m 644 -t $(DESTDIR)$(LIBDIR)/trace-cmd-duckdb $(DUCKDB_COPY)/*

.PHONY: test-spark
test-spark: all
	BUILD=$(abspath $(BUILD)) tests/export/test-spark
