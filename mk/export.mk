$(call objects,lib/trace-cmd/export/assets.c): $(wildcard lib/trace-cmd/export/assets/*)
