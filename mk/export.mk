$(call objects,lib/trace-cmd/export/assets.c): $(wildcard lib/trace-cmd/export/assets/*)
$(call objects,lib/trace-cmd/view/page.c): $(wildcard lib/trace-cmd/view/page/*)
