/* For commands that run the model over traces and then print one text about them. */
#pragma once

#include "report/inputs.h"

struct digest {
	struct reading reading;
	struct tc_buf text;
};

void digest_free(struct digest *digest);
int digest_open(struct digest *digest, struct cli *cli);
/* Prints the text, and then reports losses and damage. */
int digest_finish(struct digest *digest, struct cli *cli);
