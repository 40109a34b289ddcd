# plugins/NAME.c, with any plugins/NAME/*.c, becomes plugin_NAME.so. Each carries the little that it
# needs of the library, so that other programs can load it too. For a static program, link
# $(BUILT_IN_PLUGINS) into it instead.

PLUGIN_DIR := $(LIBDIR)/trace-cmd/event-plugins
PLUGIN_NAMES := $(basename $(notdir $(wildcard plugins/*.c)))
PLUGINS := $(PLUGIN_NAMES:%=$(BUILD)/plugins/plugin_%.so)
PLUGIN_PARTS = $(wildcard $(1:%=plugins/%/*.c))
PLUGIN_SUPPORT := $(call objects,plugins/support/entry.c \
	$(addprefix lib/trace-cmd/,render/plugin/tep_host.c render/plugin/binding.c event/format.c \
	event/bit_fields.c))
BUILT_IN_PLUGINS := $(PLUGIN_NAMES:%=$(BUILD)/obj/built-in/%.o) \
	$(call objects,$(call PLUGIN_PARTS,$(PLUGIN_NAMES)))

PLUGIN_FLAGS := -Iplugins
LINT_FLAGS += $(PLUGIN_FLAGS)

.PHONY: install-plugins
all: $(PLUGINS)
install: install-plugins

$(BUILD)/obj/plugins/kvm/disassembler.o: | $(BUILD)/gen/debuginfo-features.h
$(BUILD)/plugins/plugin_kvm.so: $(call objects,lib/trace-cmd/debuginfo/libraries.c)

$(BUILD)/obj/plugins/%.o: TC_CPPFLAGS += $(PLUGIN_FLAGS)

$(BUILD)/obj/built-in/%.o: plugins/%.c
	@mkdir -p $(@D)
	$(Q)$(COMPILE) $(PLUGIN_FLAGS) -DTC_PLUGIN_BUILT_IN -c -o $@ $<

$(foreach name,$(PLUGIN_NAMES),$(eval \
	$(BUILD)/plugins/plugin_$(name).so: $(call objects,$(call PLUGIN_PARTS,$(name)))))

$(BUILD)/plugins/libbase.a: $(call objects,$(wildcard lib/trace-cmd/base/*.c))
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

# -Bsymbolic keeps each to its own descriptor in programs that load them all into one scope.
$(PLUGINS): $(BUILD)/plugins/plugin_%.so: $(BUILD)/obj/plugins/%.o $(PLUGIN_SUPPORT) \
		$(BUILD)/plugins/libbase.a plugins/support/exports.map mk/plugins.mk
	$(Q)$(LINK) -shared $(if $(SANITIZE),,-Wl,-z,defs) -Wl,-Bsymbolic \
		-Wl,--version-script,$(filter %.map,$^) \
		-o $@ $(filter %.o,$^) $(filter %.a,$^) $(call package_libs,libtraceevent) -ldl

$(BUILD)/tests/unit/render $(BUILD)/tests/fuzz/report: $(BUILT_IN_PLUGINS)
# The plugins come after the library on the command line, and need parts of it that the tests do not.
$(BUILD)/tests/unit/render $(BUILD)/tests/fuzz/report: private TC_LIBS += $(ARCHIVE)

install-plugins: $(PLUGINS)
	install -D -m 644 -t $(DESTDIR)$(PLUGIN_DIR) $^
