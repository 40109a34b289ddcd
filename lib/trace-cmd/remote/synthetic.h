/*
 * The buffers that a session's sources write. They belong in the file of its first kernel buffer,
 * and their pages go by the control connection, since a guest has no spare ports for them.
 */
#pragma once

#include "remote/page_receiver.h"
#include "remote/upload.h"

/* They have the first buffer's clock, page size and CPUs. */
#define TC_MAX_SYNTHETIC_BUFFERS 8

/* For the client, before it connects. */
int tc_synthetic_declare(struct tc_metadata *meta, const struct tc_buffer_info *buffers,
			 size_t count, struct tc_error *err);
/* Once the terms are agreed: fails if META declares any, and the server cannot take them. */
int tc_synthetic_check_server(const struct tc_upload *upload, const struct tc_metadata *meta,
			      struct tc_error *err);
/* BUFFER counts from 1. */
int tc_synthetic_send_page(struct tc_upload *upload, size_t buffer, uint32_t cpu, const void *page,
			   struct tc_error *err);

/*
 * For the server. Adds the declared buffers after BUFFERS[0], with names that META lends, and gives
 * the count of all, or -1.
 */
ssize_t tc_synthetic_buffers(const struct tc_metadata *meta,
			     struct tc_buffer_info buffers[static 1 + TC_MAX_SYNTHETIC_BUFFERS],
			     struct tc_error *err);
/* PAYLOAD is that of a TC_EXTENSION_PAGE. */
int tc_synthetic_take_page(struct tc_cursor *payload, struct tc_store *store,
			   const struct tc_wire_setup *setup, size_t buffer_count,
			   struct tc_error *err);
