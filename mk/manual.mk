# Documentation/man/NAME.SECTION.adoc becomes a manual page.

MANUAL_PAGES := $(patsubst Documentation/%.adoc,$(BUILD)/%,$(wildcard Documentation/man/*.[1-8].adoc))

.PHONY: manual install-manual
manual: $(MANUAL_PAGES)

$(MANUAL_PAGES) &: $(wildcard Documentation/man/*.adoc)
	$(Q)asciidoctor -b manpage --failure-level=WARN -a reproducible -a mansource=trace-cmd \
		-a manmanual='trace-cmd manual' -D $(BUILD)/man $(MANUAL_PAGES:$(BUILD)/%=Documentation/%.adoc)

install: install-manual
ifneq ($(shell command -v asciidoctor),)
install-manual: manual
	for page in $(MANUAL_PAGES); do \
		install -D -m 644 -t $(DESTDIR)$(MANDIR)/man$${page##*.} $$page || exit; done
else
install-manual:
	@echo 'The manual pages are left out: they need asciidoctor.'
endif
