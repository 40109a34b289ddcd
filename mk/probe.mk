# The libraries behind `probe`, packed input and `view` are optional, and are loaded only when first used:
# the build needs just their headers. NO_LIBDW=1, NO_LIBBPF=1, NO_DEBUGINFOD=1, NO_CAPSTONE=1,
# NO_LIBARCHIVE=1 and NO_MICROHTTPD=1 leave one out.

HAVE_LIBDW := $(if $(NO_LIBDW),,$(call have_package,libdw libelf))
HAVE_LIBBPF := $(if $(NO_LIBBPF),,$(call have_package,libbpf))
HAVE_DEBUGINFOD := $(if $(NO_DEBUGINFOD),,$(call have_package,libdebuginfod))
HAVE_CAPSTONE := $(if $(NO_CAPSTONE),,$(call have_package,capstone))
HAVE_LIBARCHIVE := $(if $(NO_LIBARCHIVE),,$(call have_package,libarchive))
HAVE_MICROHTTPD := $(if $(NO_MICROHTTPD),,$(call have_package,libmicrohttpd))
# The names of Rust's functions. It comes only as a static library, of which one small part is linked.
HAVE_LIBIBERTY := $(if $(NO_LIBIBERTY),,$(filter /%,$(shell $(CC) -print-file-name=libiberty.a)))
TC_LIBS += $(HAVE_LIBIBERTY)
PROBE_FEATURES := LIBIBERTY LIBDW LIBBPF DEBUGINFOD CAPSTONE LIBARCHIVE MICROHTTPD
PROBE_LACKS := $(strip $(if $(HAVE_LIBDW),,libdw-dev) $(if $(HAVE_LIBBPF),,libbpf-dev) \
	$(if $(HAVE_DEBUGINFOD),,libdebuginfod-dev) $(if $(HAVE_CAPSTONE),,libcapstone-dev))

ifeq ($(HAVE_LIBDW),)
LIB_SOURCES := $(filter-out lib/trace-cmd/debuginfo/dwarf/%,$(LIB_SOURCES))
endif

$(BUILD)/gen/debuginfo-features.h: FORCE
	@mkdir -p $(@D)
	@$(call if_changed,printf '#define TC_HAVE_%s %s\n' \
		$(foreach f,$(PROBE_FEATURES),$(f) $(if $(HAVE_$(f)),1,0)), \
		$(if $(PROBE_LACKS),echo 'Parts of trace-cmd probe are left out: they need $(PROBE_LACKS).';) \
		$(if $(HAVE_LIBIBERTY),,echo 'Rust names in stacks stay mangled: they need libiberty-dev.';) \
		$(if $(HAVE_LIBARCHIVE),,echo 'Packed input is left out: it needs libarchive-dev.';) \
		$(if $(HAVE_MICROHTTPD),,echo 'trace-cmd view is left out: it needs libmicrohttpd-dev.';))
$(call objects,$(LIB_SOURCES) $(CLI_SOURCES) $(wildcard tests/*/*.c)) lint-flags: \
	| $(BUILD)/gen/debuginfo-features.h

# The unit loads PROBEDIR, which belongs to the machine's administrator: our own files go elsewhere.
PROBEDIR ?= /etc/trace-cmd/probes.d
UNITDIR ?= $(PREFIX)/lib/systemd/system

.PHONY: install-probe probe-programs probe-agreement
install: install-probe
install-probe:
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/trace-cmd/probes share/probes/*.probes
	sed 's|@BINDIR@|$(BINDIR)|g; s|@PROBEDIR@|$(PROBEDIR)|g' share/systemd/trace-cmd-probes.service.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/trace-cmd-probes.service

# Programs for the tests to probe, as NAME.COMPILER.DWARF-VERSION.OPTIMISATION. Tests skip those of
# a compiler that is not installed. A cross build sets PROBED_PREFIX, PROBED_FLAGS and EMULATOR.
PROBED := $(BUILD)/tests/probe
PROBED_COMPILERS := $(foreach c,gcc clang,$(if $(shell command -v $(c)),$(c)))
probed_variants = $(foreach c,$(PROBED_COMPILERS),$(foreach v,$(2),$(PROBED)/$(1).$(c).$(v)))
probed_part = $(word $(1),$(subst ., ,$*))
PROBED_COMPILE = $(PROBED_PREFIX)$(call probed_part,1) -g -gdwarf-$(call probed_part,2) -$(call probed_part,3) \
	$(PROBED_FLAGS) -Wl,--build-id -o $@

test-programs: probe-programs
probe-programs: $(call probed_variants,values,4.O2 5.O2 5.O0) \
	$(call probed_variants,passes,4.O2 5.O2 5.O0) $(call probed_variants,many,4.O1 5.O1) \
	$(call probed_variants,names,5.O2) $(PROBED)/stripped.probes

$(PROBED)/values.%: tests/probe/programs/values.c
	@mkdir -p $(@D)
	$(Q)$(PROBED_COMPILE) -fPIE -pie $<
$(PROBED)/passes.%: tests/probe/programs/passes.c
	@mkdir -p $(@D)
	$(Q)$(PROBED_COMPILE) -fno-pie -no-pie $<
$(PROBED)/names.%: tests/probe/programs/names.cc tests/probe/programs/names.map
	@mkdir -p $(@D)
	$(Q)$(PROBED_COMPILE) -fPIC -shared -fno-exceptions -Wl,--version-script,$(word 2,$^) $<
$(PROBED)/many.%: $(PROBED)/many-files/main.c
	$(Q)$(PROBED_COMPILE) $<
$(PROBED)/many-files/main.c: tests/probe/programs/many-files
	$(Q)$< $(@D)

# Made here from debug information, to be loaded in a guest that has none.
$(PROBED)/stripped.probes: $(PROBED)/values.gcc.5.O2 $(BINARY)
	$(Q)cp $< $(PROBED)/stripped
	$(Q)$(EMULATOR) $(BINARY) probe -x $(PROBED)/stripped -D 'made:outside=inspect a->b.c[2] a->text:string' >$@
	$(Q)$(PROBED_PREFIX)strip $(PROBED)/stripped

# Downloads over a gigabyte, once.
probe-agreement: all
	tests/own-mounts tests/probe/agreement
	bats tests/probe/debug-kernel.bats
