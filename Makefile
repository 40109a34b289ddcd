# Plain `make` gives build/trace-cmd, which runs in place. Sources are found by folder; each
# optional part adds its own rules in mk/.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# Only from the command line: the environment's may be the folder of another checkout.
BUILD := build
# One spelling for the folder, or make would not match the dependencies that the compiler wrote down.
override BUILD := $(patsubst $(CURDIR)/%,%,$(BUILD))
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PACKAGES := libtraceevent libtracefs libzstd zlib
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))
package_libs = $(shell $(PKG_CONFIG) --libs $(1))
have_package = $(shell $(PKG_CONFIG) --exists $(1) && echo yes)

ifneq ($(MAKECMDGOALS),clean)
ifeq ($(call have_package,$(PACKAGES)),)
$(error The development files of $(PACKAGES) are needed: run scripts/deps build)
endif
endif

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wvla -Wno-missing-field-initializers -Wno-format-truncation \
	-Wno-unknown-warning-option $(if $(WERROR),-Werror)
TYPE_WARNINGS := -Wconversion -Wsign-conversion -Wcast-qual -Wwrite-strings
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
TC_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilib/trace-cmd -Itrace-cmd -I$(BUILD)/gen \
	$(call package_cflags,$(PACKAGES))
TC_CFLAGS := -std=gnu11 -fPIC -fno-semantic-interposition -pthread $(WARNINGS) $(SANITIZER_FLAGS)
TC_LIBS := $(call package_libs,$(PACKAGES)) -ldl
COMPILE = $(CC) $(TC_CPPFLAGS) $(CPPFLAGS) $(TC_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) -Wl,--as-needed $(LDFLAGS)
Q := $(if $(V),,@)
# Puts a command's output into the target, and runs $(2), only if that differs from what is there.
# So a build that is up to date writes nothing, and several makes can check it at once.
if_changed = $(1) | cmp -s - $@ || { $(1) >$@; $(2) }

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_SOURCES := $(sort $(wildcard lib/trace-cmd/*/*.c lib/trace-cmd/*/*/*.c))
CLI_SOURCES := $(sort $(wildcard trace-cmd/*.c trace-cmd/*/*.c))
COMMANDS := $(sort $(basename $(notdir $(wildcard trace-cmd/commands/*.c))))
LIBRARY := $(BUILD)/libtracecmd.so.1
ARCHIVE := $(BUILD)/libtracecmd.a
BINARY := $(BUILD)/trace-cmd

.PHONY: all install clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BINARY)

include $(sort $(wildcard mk/*.mk))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(COMPILE) $(TYPE_WARNINGS) -c -o $@ $<

$(LIBRARY): $(call objects,$(LIB_SOURCES)) lib/trace-cmd/libtracecmd.map
	$(Q)$(LINK) -shared -Wl,-soname,$(@F) -Wl,-Bsymbolic-functions -Wl,-z,defs \
		-Wl,--version-script,$(filter %.map,$^) -o $@ $(filter %.o,$^) $(TC_LIBS)

$(ARCHIVE): $(call objects,$(LIB_SOURCES))
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

# The binary finds its library by a path from its own folder, so it is linked again to be installed.
link_binary = $(LINK) -Wl,-rpath,'$$ORIGIN/$(2)' -o $(1) $(call objects,$(CLI_SOURCES)) $(LIBRARY) $(TC_LIBS)
$(BINARY): $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	$(Q)$(call link_binary,$@,)

# The command table has one row for each file in trace-cmd/commands.
$(BUILD)/gen/command-list.h: FORCE
	@mkdir -p $(@D)
	@$(call if_changed,printf 'COMMAND(%s)\n' $(subst -,_,$(COMMANDS)))
$(call objects,trace-cmd/main.c): $(BUILD)/gen/command-list.h

install: all
	install -d $(DESTDIR)$(BINDIR)
	$(Q)$(call link_binary,$(DESTDIR)$(BINDIR)/trace-cmd,$(shell realpath -ms --relative-to=$(BINDIR) $(LIBDIR)))
	chmod 755 $(DESTDIR)$(BINDIR)/trace-cmd
	install -D -m 644 $(LIBRARY) $(DESTDIR)$(LIBDIR)/$(notdir $(LIBRARY))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
