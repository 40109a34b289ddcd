.PHONY: lint-flags
lint-flags: $(BUILD)/gen/command-list.h
	@echo $(TC_CPPFLAGS) $(LINT_FLAGS) -Itests -std=gnu11
