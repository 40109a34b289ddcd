/* What each of the page's requests means, apart from HTTP. */
#pragma once

#include "view/view.h"

struct tc_request {
	const char *name; /* the last part of the path; "" for the page */
	/* Lends the value of an argument, or NULL. */
	const char *(*argument)(void *context, const char *name);
	void *context;
};

struct tc_reply {
	struct tc_buf body;
	int fd; /* holds the body instead, unless it is -1 */
	const char *type;
	const char *file_name; /* under which a browser saves it; NULL to show it */
};

/* REPLY is zeroed, with `fd` -1. A name that is not known fails with ENOENT. */
int tc_view_answer(struct tc_viewer *view, const struct tc_request *request, struct tc_reply *reply,
		   struct tc_error *err);
