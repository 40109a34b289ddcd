# tests/unit/*.c are cmocka programs; tests/tools/*.c are programs that other tests run. Both link
# with the library's objects and with tests/support.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
TEST_SUPPORT := $(BUILD)/tests/libsupport.a

.PHONY: test-programs test-tools unit-tests
unit-tests: $(UNIT_TESTS)
test-tools: $(TEST_TOOLS)
test-programs: all unit-tests test-tools

$(BUILD)/obj/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -Itests -c -o $@ $<

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c))
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(ARCHIVE)
	@mkdir -p $(@D)
	$(Q)$(LINK) -o $@ $^ $(TC_LIBS) $(call package_libs,cmocka)
