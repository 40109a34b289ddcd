/* Gathers one machine's pages from a channel per CPU into a spool. Only a drain ever waits. */
#pragma once

#include "remote/store.h"
#include "session/finish.h"
#include "transport/socket.h"

struct tc_page_receiver;

/* It refuses a page size that is not a power of two, or that needs too much memory. */
struct tc_page_receiver *tc_page_receiver_create(uint32_t cpus, uint32_t page_size,
						 struct tc_error *err);
/* Before the spool is finished or freed. */
void tc_page_receiver_free(struct tc_page_receiver *receiver);

/*
 * Opens a port of TYPE (SOCK_STREAM or SOCK_DGRAM) for each CPU, from FIRST_PORT up, on the address
 * of the connection CONTROL and for its peer alone, and fills PORTS.
 */
int tc_page_receiver_listen(struct tc_page_receiver *receiver, int control, int type,
			    uint32_t first_port, uint32_t *ports, struct tc_error *err);
/* These take FD, which does not block: a connected socket, or a FIFO, which never ends. */
int tc_page_receiver_add_stream(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
				struct tc_error *err);
int tc_page_receiver_add_fifo(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
			      struct tc_error *err);
/* The same, but FD stays the caller's. */
int tc_page_receiver_lend_fifo(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
			       struct tc_error *err);

/* Drops what an earlier recording left in the FIFOs, until they fall quiet. */
int tc_page_receiver_flush(struct tc_page_receiver *receiver, const struct tc_timeouts *timeouts,
			   struct tc_error *err);
/* The sender uses wire/pages.h: each FIFO starts at its mark, and datagrams have trailers. */
void tc_page_receiver_expect_token(struct tc_page_receiver *receiver, uint64_t token);

/* From now on pages go to buffer 0 of SPOOL. META gives their layout. */
int tc_page_receiver_start(struct tc_page_receiver *receiver, struct tc_spool *spool,
			   const struct tc_metadata *meta, const struct tc_disk_limits *limits,
			   struct tc_error *err);

/* Readable when tc_page_receiver_pump has work. */
int tc_page_receiver_fd(const struct tc_page_receiver *receiver);
/* Stores what has arrived. It fails only if that cannot be done. */
int tc_page_receiver_pump(struct tc_page_receiver *receiver, struct tc_error *err);

/*
 * Takes the last pages: until every CPU has the bytes that ENDING counts or, with a NULL ENDING,
 * until sockets have closed and other channels have been quiet for a second. Returns 0, or 1 with
 * ERR saying what is missing, or -1 as tc_page_receiver_pump does.
 */
int tc_page_receiver_drain(struct tc_page_receiver *receiver, const struct tc_ending *ending,
			   const struct tc_timeouts *timeouts, struct tc_error *err);

/* Lends where the pages go, once started. */
struct tc_store *tc_page_receiver_store(const struct tc_page_receiver *receiver);
