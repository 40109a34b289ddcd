#include "export/assets.h"

#define EMBED(name, file)                                                                          \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n"         \
		".incbin \"lib/trace-cmd/export/assets/" file "\"\n.byte 0\n.popsection")

EMBED(tc_asset_flame_script, "flame.js");
EMBED(tc_asset_summary_script, "summary.js");
EMBED(tc_asset_summary_style, "summary.css");
