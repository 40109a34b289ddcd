/* Reads a file's contents: its initial header, and then the rest as its version has it. */
#pragma once

#include "container/contents.h"

/* Set `source` and `head_only`, and zero the rest. CONTENTS must not move. */
int tc_contents_read(struct tc_contents *contents, struct tc_error *err);
