# tests/fuzz/run builds these in a folder of their own, with clang.

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 1200

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/tests/libsupport.a $(ARCHIVE)
	@mkdir -p $(@D)
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(TC_LIBS) $(call package_libs,cmocka)

.PHONY: fuzz
fuzz: test-programs
	for name in $(notdir $(FUZZERS)); do tests/fuzz/run $$name $(FUZZ_SECONDS) || exit; done
