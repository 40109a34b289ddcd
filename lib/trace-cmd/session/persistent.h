/*
 * An instance whose buffer lies in reserved memory outlives a reboot (Linux 6.12). The next boot
 * has other addresses, event ids and tasks, so what is needed to read it is put on disk when it is
 * armed.
 */
#pragma once

#include "event/last_boot.h"
#include "session/collect.h"

#define TC_PERSISTENT_FOLDER "/var/lib/trace-cmd"

/* Whether the kernel was started with instances. It does not touch tracefs. */
bool tc_persistent_may_exist(void);
/* False for an ordinary instance, and for one that does not exist. */
bool tc_persistent_holds_earlier_boot(const struct tc_tracefs *fs, const char *instance);
/* Fails if it does, since the kernel wipes the buffer when an event or a tracer is enabled. */
int tc_persistent_check(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

/*
 * Call it with events and tracers set up. It does nothing for an ordinary instance. A failure is
 * only a warning, since much can still be read without what it saves.
 */
void tc_persistent_arm(const struct tc_tracefs *fs, const char *instance, const struct tc_log *log);

/* What is known of the boot that an instance holds. The zero value is empty. */
struct tc_earlier_boot {
	const char *instance;
	struct tc_buf info; /* the text of last_boot_info */
	struct tc_last_boot moves;
	bool was_armed;
	struct tc_metadata saved;
	char clock[32]; /* empty if it was not saved */
};

/* Call it before the buffer is read, since the kernel forgets the boot with its last event. */
int tc_earlier_boot_read(struct tc_earlier_boot *boot, const struct tc_tracefs *fs,
			 const char *instance, const struct tc_log *log, struct tc_error *err);
/* Turns the present boot's COLLECTION into that of BOOT, which is used up. */
int tc_earlier_boot_describe(struct tc_earlier_boot *boot, struct tc_collection *collection,
			     struct tc_error *err);
/* Once its events are safe in a file: hands the instance over to the present boot. */
int tc_earlier_boot_forget(const struct tc_earlier_boot *boot, const struct tc_tracefs *fs,
			   struct tc_error *err);
void tc_earlier_boot_free(struct tc_earlier_boot *boot);
