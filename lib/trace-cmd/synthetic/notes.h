/*
 * Notes: events that we make ourselves, in buffers of their own. They hold page faults, mappings,
 * and what /proc said, so that a trace needs nothing of the machine that it came from.
 * Documentation/syscall-view.md lists them. Fields may be added, but none changes its meaning.
 */
#pragma once

#include "event/synthetic.h"

/* Beside each kind stand its fields, in the order of `values` in struct tc_note. */
enum tc_note_kind {
	TC_NOTE_SELECTION,  /* calls, cpus */
	TC_NOTE_SURVEY,	    /* done, inherit, resumed */
	TC_NOTE_TASK,	    /* tgid, comm, bits, role, files_of, folder_of */
	TC_NOTE_DESCRIPTOR, /* fd, path, close_on_exec */
	TC_NOTE_MAPPING,    /* start, size, offset, executable, path */
	/* major, kernel, ip, code, code_offset, address, kind, object, offset, data, data_offset */
	TC_NOTE_FAULT,
	TC_NOTE_GAP,	/* lost */
	TC_NOTE_LOOKUP, /* fd */
	TC_NOTE_KINDS,
};

enum tc_task_role {
	TC_ROLE_SHOWN,
	TC_ROLE_WATCHED,   /* not shown: it shares descriptors with one that is, or is left out */
	TC_ROLE_LAUNCHING, /* our child, which is shown from its exec on */
	TC_ROLE_UNCHANGED, /* only in a note: whichever it had */
};

union tc_note_value {
	uint64_t number;
	const char *text; /* NULL is empty */
};

struct tc_note {
	enum tc_note_kind kind;
	uint32_t cpu;
	uint64_t time; /* one that is before the CPU's previous note is moved up to it */
	int32_t tid;
	union tc_note_value values[11];
};

struct tc_notes;

/* Takes a finished page. */
typedef int tc_notes_output(void *context, uint32_t cpu, const void *page, struct tc_error *err);

/* Adds the notes' formats, unless META has them. */
int tc_notes_describe(struct tc_metadata *meta, struct tc_error *err);

struct tc_notes *tc_notes_new(const struct tc_buffer_info *buffer, uint8_t kernel_long_size,
			      tc_notes_output *output, void *context, struct tc_error *err);
void tc_notes_free(struct tc_notes *notes);

/* Strings are cut to fit a page. A failure is kept for tc_notes_flush. */
void tc_notes_add(struct tc_notes *notes, const struct tc_note *note);
/* The same for a record of another format, which is no larger than the second function says. */
void tc_notes_add_record(struct tc_notes *notes, uint32_t cpu, uint64_t time,
			 const struct tc_buf *record);
size_t tc_notes_largest_record(const struct tc_notes *notes);
/* Marks a loss, as the kernel would. COUNT may be -1 for an unknown one. */
void tc_notes_lose(struct tc_notes *notes, uint32_t cpu, uint64_t time, int64_t count);
/* Hands over the pages that are partly filled. */
int tc_notes_flush(struct tc_notes *notes, struct tc_error *err);
