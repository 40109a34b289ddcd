/*
 * A trace that an importer is building: formats, events, losses and names go in, and a trace.dat
 * comes out. A failure is kept until the end, and whatever is added after it is dropped.
 */
#pragma once

#include "base/damage.h"
#include "base/metadata.h"
#include "event/task_log.h"
#include "import/scratch.h"
#include "symbols/stand_ins.h"
#include "synthetic/encoder.h"

#define TC_IMPORT_PAGE_SIZE (16 * TC_KIB)
/* A page also needs its header, a time stamp and a count of lost events. */
#define TC_IMPORT_LONGEST_RECORD (TC_IMPORT_PAGE_SIZE - 64)

struct tc_import_pages;

struct tc_import {
	/* The importer sets these before its first format. */
	struct tc_metadata meta; /* its byte order, and any formats and options that it has ready */
	uint8_t long_size;	 /* the traced kernel's */
	const char *clock;

	const struct tc_log *log;
	uint64_t source_size; /* what the trace is made from: it may grow only so much */
	struct tc_stand_ins stand_ins;
	struct tc_first_damage damage;
	uint64_t events;
	bool failed;

	struct tc_error failure;
	struct tc_strings buffers; /* the instances' names; buffer N is item N - 1 */
	struct tc_import_pages *pages;
	TC_ARRAY(struct tc_import_format *) formats;
	struct tc_map names; /* by pid, the last name of each task */
	struct tc_buf task_log, record;
	uint64_t cut_records;
};

void tc_import_free(struct tc_import *import);

/* Keeps ERR as the failure, unless there is one already. */
void tc_import_fail(struct tc_import *import, const struct tc_error *err);
/* Whether it is safe to go on. MADE is false if memory has run out. */
static inline bool tc_import_check_memory(struct tc_import *import, bool made)
{
	if (TC_UNLIKELY(!made) && !import->failed)
		import->failed = tc_fail_memory(&import->failure);
	return made && !import->failed;
}

/* Each adds a kind of event and lends its format; NULL after a failure. */
const struct tc_format *tc_import_define(struct tc_import *import, const char *system,
					 const struct tc_format_plan *plan);
const struct tc_format *tc_import_define_text(struct tc_import *import, const char *system,
					      const char *text);

/* The number of the instance NAME, which is added if it is new. The top buffer, "", is 0. */
uint32_t tc_import_buffer(struct tc_import *import, const char *name, size_t size);

struct tc_import_place {
	uint32_t buffer;
	uint32_t cpu;  /* below TC_MAX_CPUS */
	uint64_t time; /* one that is before the CPU's previous event is moved up to it */
};

/* SIZE is from TC_COMMON_SIZE to TC_IMPORT_LONGEST_RECORD. */
void tc_import_add_record(struct tc_import *import, struct tc_import_place place, const void *data,
			  size_t size);
/* FORMAT may be NULL after a failure. */
void tc_import_add(struct tc_import *import, struct tc_import_place place,
		   const struct tc_format *format, struct tc_common_fields common,
		   const struct tc_field_value *values);
/* Marks a loss before the CPU's next event. COUNT is TC_PAGE_LOST_UNKNOWN if it is not known. */
void tc_import_lose(struct tc_import *import, struct tc_import_place place, int64_t count);

/* Gives PID the name that saved_cmdlines will show. */
void tc_import_name(struct tc_import *import, int32_t pid, const char *name, size_t size);
/* Lends it, or gives NULL. */
const char *tc_import_name_of(const struct tc_import *import, int32_t pid);
void tc_import_log_task(struct tc_import *import, const struct tc_task_record *record);

/* Something that every reader of the trace should be told: a lower-case phrase. */
void tc_import_note(struct tc_import *import, const char *format, ...) TC_PRINTF(2, 3);

/* Writes the trace.dat to the empty OUT. */
int tc_import_finish(struct tc_import *import, struct tc_scratch *out, struct tc_error *err);
