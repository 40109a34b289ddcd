# The program whose stacks the tests know: with frame pointers, without, and as a library.

CHAIN := $(BUILD)/tests/stacks/chain
CHAIN_FLAGS := -O2 -fno-optimize-sibling-calls -fno-ipa-icf -fno-ipa-cp -fno-ipa-sra -pthread

test-tools: $(CHAIN)-fp $(CHAIN)-nofp $(CHAIN).so

$(CHAIN)-fp: CHAIN_FLAGS += -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
$(CHAIN)-nofp: CHAIN_FLAGS += -fomit-frame-pointer
$(CHAIN).so: CHAIN_FLAGS += -fomit-frame-pointer -fPIC -shared -Wl,-Bsymbolic

$(CHAIN)-fp $(CHAIN)-nofp $(CHAIN).so: tests/stacks/chain.c
	@mkdir -p $(@D)
	$(Q)$(PROBED_PREFIX)gcc $(CHAIN_FLAGS) $(PROBED_FLAGS) -o $@ $< -ldl

ifneq ($(filter x86_64-%,$(shell $(PROBED_PREFIX)gcc -dumpmachine)),)
test-tools: $(CHAIN)-32
endif

$(CHAIN)-32: tests/stacks/chain-32.c
	@mkdir -p $(@D)
	$(Q)gcc -m32 $(CHAIN_FLAGS) -fomit-frame-pointer -fno-pie -static -nostdlib -e start -o $@ $<
