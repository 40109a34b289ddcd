#include "export/assets.h"

TC_EMBED(tc_asset_flame_script, "export/assets/flame.js");
