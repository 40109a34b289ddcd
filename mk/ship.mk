# Ways to hand the program to others: installed extras, a static binary and a Debian package.

UNITDIR ?= $(PREFIX)/lib/systemd/system
SERVERS := agent listen virt-server
STATIC_BINARY := $(BUILD)/static/trace-cmd

.PHONY: install-extras uninstall static deb
install: install-extras
install-extras:
	install -D -m 644 share/completion/bash $(DESTDIR)$(DATADIR)/bash-completion/completions/trace-cmd
	install -D -m 644 share/completion/zsh $(DESTDIR)$(DATADIR)/zsh/site-functions/_trace-cmd
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/trace-cmd README.md LICENSE
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/trace-cmd/Documentation $(wildcard Documentation/*.*)
	for name in $(SERVERS:%=trace-cmd-%.service); do \
		sed -e 's|@BINDIR@|$(BINDIR)|g' -e '/@CONFINEMENT@/r share/systemd/confinement.conf' \
			-e '/@CONFINEMENT@/d' share/systemd/$$name.in | \
			install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/$$name || exit; done

# A trial installation tells which files are ours. Of the folders, only our own go, and only if empty.
uninstall:
	$(Q)trial=$$(mktemp -d) && trap 'rm -rf "$$trial"' EXIT && \
		$(MAKE) -s install DESTDIR="$$trial" >/dev/null && \
		find "$$trial" ! -type d -printf '$(DESTDIR)/%P\0' | xargs -0 rm -f && \
		find "$$trial" -depth -type d -printf '%P\n' | grep -E '(^|/)trace-cmd(-duckdb|/[^/]*)?$$' | \
		while read -r folder; do rmdir "$(DESTDIR)/$$folder" 2>/dev/null || true; done

# The linker warns of each call that can load a library. Without one, names are still looked up in
# /etc and by DNS; Parquet, disassembly, debug information and others' plugins say what they need.
static: $(STATIC_BINARY)
$(STATIC_BINARY): $(call objects,$(CLI_SOURCES) $(LIB_SOURCES)) $(BUILT_IN_PLUGINS)
	@mkdir -p $(@D)
	$(Q)$(LINK) -static -s -o $@ $^ $(call package_libs,--static $(PACKAGES)) $(TC_LIBS) 2>$@.log || \
		{ cat $@.log >&2; exit 1; }

deb: all manual
	$(Q)BUILD=$(BUILD) scripts/make-deb
