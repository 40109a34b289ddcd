# The public library's header, pkg-config file and example.

INCLUDEDIR ?= $(PREFIX)/include
# The release of upstream's library whose interface this one has.
API_VERSION := 1.5.5

.PHONY: install-api
install: install-api
install-api: all
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/trace-cmd lib/trace-cmd/api/trace-cmd.h
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	ln -sf $(notdir $(LIBRARY)) $(DESTDIR)$(LIBDIR)/libtracecmd.so
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(API_VERSION)|' lib/trace-cmd/api/libtracecmd.pc.in \
		>$(DESTDIR)$(LIBDIR)/pkgconfig/libtracecmd.pc

# Programs that use only the installed interface, so that they run on upstream's library too.
API_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c tests/api/*.c))
API_FLAGS := -Ilib/trace-cmd/api
LINT_FLAGS += $(API_FLAGS)

test-programs: $(API_PROGRAMS)
$(filter $(BUILD)/tests/api/kernelshark%,$(API_PROGRAMS)): API_LIBS := -lkshark
$(API_PROGRAMS): $(BUILD)/%: %.c lib/trace-cmd/api/trace-cmd.h | $(LIBRARY)
	@mkdir -p $(@D)
	$(Q)$(LINK) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(API_FLAGS) $(call package_cflags,libtracefs) \
		-o $@ $< $(API_LIBS) $(LIBRARY) $(call package_libs,libtraceevent)
