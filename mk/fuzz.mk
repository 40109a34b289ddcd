# The fuzzers and a second copy of the unit tests are built by clang, with ASan and UBSan, in a
# folder of their own.

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 1200
SANITIZED := BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE=address,undefined,fuzzer-no-link

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/tests/libsupport.a $(ARCHIVE)
	@mkdir -p $(@D)
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(TC_LIBS) $(call package_libs,cmocka)

.PHONY: fuzz fuzzers sanitized
fuzzers: $(FUZZERS)

sanitized:
	$(Q)$(MAKE) $(SANITIZED) unit-tests fuzzers

sanitized-fuzzer-%:
	$(Q)$(MAKE) $(SANITIZED) $(BUILD)/fuzz/tests/fuzz/$*

fuzz: test-programs
	for name in $(notdir $(FUZZERS)); do tests/fuzz/run $$name $(FUZZ_SECONDS) || exit; done
