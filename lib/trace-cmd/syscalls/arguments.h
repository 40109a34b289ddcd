/* A call's arguments and result as text. */
#pragma once

#include "base/errno_names.h"
#include "syscalls/threads.h"

/* Appends its name, or "syscall_" and its number. */
void tc_add_call_name(struct tc_buf *out, const struct tc_call *call);
/* Appends "NAME(ARGUMENT: VALUE, ...)". THREADS names pids. */
void tc_add_call(struct tc_buf *out, const struct tc_call *call, const struct tc_threads *threads);
/* The same with only the arguments that were learned after its entry had a line. */
void tc_add_rest_of_call(struct tc_buf *out, const struct tc_call *call,
			 const struct tc_threads *threads);
void tc_add_result(struct tc_buf *out, const struct tc_call *call, int64_t result,
		   const struct tc_threads *threads);

/* BYTES start a struct sockaddr of SIZE bytes in all; PATH is its text, if it is a local one. */
#define TC_SOCKET_ADDRESS_BYTES 24
struct tc_label *tc_socket_address_label(const uint8_t bytes[TC_SOCKET_ADDRESS_BYTES], int size,
					 struct tc_bytes path, bool big_endian);
