/* An event as a list of its fields, " name=value" each: `report -R`, and formats that fail. */
#pragma once

#include "render/program.h"

struct tc_field_list;

/* A field that PROGRAM, which may be NULL, shows directly keeps its conversion, such as %x. */
struct tc_field_list *tc_field_list_new(struct tc_catalog *catalog, const struct tc_format *format,
					const struct tc_program *program, struct tc_error *err);
void tc_field_list_free(struct tc_field_list *list);

/* Any bytes are safe to pass, and any number of threads may run it. */
void tc_field_list_print_at(const struct tc_field_list *list, const uint8_t *data, uint32_t size,
			    uint64_t time, struct tc_buf *out);

static inline void tc_field_list_print(const struct tc_field_list *list, const uint8_t *data,
				       uint32_t size, struct tc_buf *out)
{
	tc_field_list_print_at(list, data, size, TC_ANY_TIME, out);
}
