/* The scripts and styles in assets/, as strings. */
#pragma once

extern const char tc_asset_flame_script[];

/* Defines NAME as the text of FILE, which lies below lib/trace-cmd. */
#define TC_EMBED(name, file)                                                                       \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n"         \
		".incbin \"lib/trace-cmd/" file "\"\n.byte 0\n.popsection")
