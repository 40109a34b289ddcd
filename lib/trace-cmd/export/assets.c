#include "export/assets.h"

TC_EMBED(tc_asset_flame_script, "export/assets/flame.js");
TC_EMBED(tc_asset_summary_script, "export/assets/summary.js");
TC_EMBED(tc_asset_summary_style, "export/assets/summary.css");
