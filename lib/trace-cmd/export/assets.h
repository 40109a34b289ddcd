/* The scripts and styles in assets/, as strings. */
#pragma once

extern const char tc_asset_flame_script[], tc_asset_summary_script[], tc_asset_summary_style[];
