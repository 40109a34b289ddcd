# The libraries behind `probe` are optional, and are loaded only when first used: the build needs
# just their headers. NO_LIBDW=1, NO_LIBBPF=1 and NO_DEBUGINFOD=1 leave one out.

HAVE_LIBDW := $(if $(NO_LIBDW),,$(call have_package,libdw libelf))
HAVE_LIBBPF := $(if $(NO_LIBBPF),,$(call have_package,libbpf))
HAVE_DEBUGINFOD := $(if $(NO_DEBUGINFOD),,$(call have_package,libdebuginfod))
PROBE_FEATURES := LIBDW LIBBPF DEBUGINFOD
PROBE_LACKS := $(strip $(if $(HAVE_LIBDW),,libdw-dev) $(if $(HAVE_LIBBPF),,libbpf-dev) \
	$(if $(HAVE_DEBUGINFOD),,libdebuginfod-dev))

ifeq ($(HAVE_LIBDW),)
LIB_SOURCES := $(filter-out lib/trace-cmd/debuginfo/dwarf/%,$(LIB_SOURCES))
endif

$(BUILD)/gen/debuginfo-features.h: FORCE
	@mkdir -p $(@D)
	@printf '#define TC_HAVE_%s %s\n' \
		$(foreach f,$(PROBE_FEATURES),$(f) $(if $(HAVE_$(f)),1,0)) >$@.new
	@cmp -s $@.new $@ && rm $@.new || { mv $@.new $@; \
		$(if $(PROBE_LACKS),echo 'Parts of trace-cmd probe are left out: they need $(PROBE_LACKS).';) }
$(call objects,$(LIB_SOURCES) $(CLI_SOURCES) $(wildcard tests/*/*.c)) lint-flags: \
	| $(BUILD)/gen/debuginfo-features.h
