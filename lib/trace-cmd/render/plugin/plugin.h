/*
 * The fast interface of our own plugins. A handler's work is split in two: `note` sees events one
 * at a time and in order, and `print` must then be safe to call from any thread in any order.
 * Documentation/plugins.md tells more.
 */
#pragma once

#include "event/format.h"
#include "event/symbols.h"

/* Raise it with any change to the structures that this header declares or includes. */
#define TC_PLUGIN_VERSION 2
#define TC_PLUGIN_SYMBOL "tc_plugin_descriptor"
#define TC_PLUGIN_MAX_OPTIONS 8
#define TC_HANDLER_MAX_FIELDS 8

struct tc_record {
	const uint8_t *data; /* at least TC_COMMON_SIZE bytes */
	uint32_t size;
	uint32_t cpu;
	uint64_t time;
	/* From `note` to `print`; zero at first. */
	union {
		uint64_t notes[2];
		const char *name;
	};
	uint32_t mark;
};

struct tc_binding;

/* What a handler can ask of the program that loaded it. */
struct tc_plugin_host {
	/* What ADDRESS was at the time of RECORD. */
	bool (*find_symbol)(const struct tc_binding *binding, const struct tc_record *record,
			    uint64_t address, struct tc_symbol *symbol);
	/* The same in the guest that RECORD's thread runs, if its trace is read too. May be NULL.
	 */
	bool (*find_guest_symbol)(const struct tc_binding *binding, const struct tc_record *record,
				  uint64_t address, struct tc_symbol *symbol);
	/* Appends the text that the event has without a handler. */
	void (*print_plain)(const struct tc_binding *binding, const struct tc_record *record,
			    struct tc_buf *out);
	/* Appends a call's arguments, which are longs, under their names if those are known. */
	void (*print_arguments)(const struct tc_binding *binding, const struct tc_record *record,
				uint64_t function, struct tc_bytes arguments, struct tc_buf *out);
	/* For `note`: the name that a task has now, which stays valid. May be NULL. */
	const char *(*task_name)(const struct tc_binding *binding, int32_t pid);
	/* For `note`: the next record of the same CPU and its format, or NULL. */
	const struct tc_format *(*peek)(const struct tc_binding *binding, struct tc_bytes *record);
	/* For `note`: that record gets no line of its own. */
	void (*drop_peeked)(const struct tc_binding *binding);
};

/* A handler at work on one kind of event of one buffer. */
struct tc_binding {
	const struct tc_handler *handler;
	const struct tc_format *format;
	const struct tc_field *fields[TC_HANDLER_MAX_FIELDS]; /* as the handler lists them */
	uint32_t options;				      /* bit N is the plugin's option N */
	void *state;  /* the handler's own: `state_size` bytes, zero at first */
	void *shared; /* the plugin's, for all its handlers in this buffer */
	const struct tc_plugin_host *host;
};

struct tc_handler {
	const char *system, *event;
	/* It is used only if the event has these fields; one that starts with '?' may be absent. */
	const char *fields[TC_HANDLER_MAX_FIELDS];
	void (*print)(const struct tc_binding *binding, const struct tc_record *record,
		      struct tc_buf *out);

	/* The rest is optional. */
	void (*note)(const struct tc_binding *binding, struct tc_record *record);
	size_t state_size;
	/* A failure is shown as a warning; the handler is used all the same. */
	int (*start)(const struct tc_binding *binding, struct tc_error *err);
	void (*stop)(const struct tc_binding *binding);
};

struct tc_plugin_option {
	const char *name, *help;
	bool on; /* by default */
};

struct tc_plugin {
	uint32_t version;
	const char *name;
	const char *alias; /* what -O calls it, if not its name */
	bool core;	   /* it stays when system plugins are turned off */
	struct tc_plugin_option options[TC_PLUGIN_MAX_OPTIONS];
	const struct tc_handler *handlers; /* an empty row ends them */
	size_t shared_size;		   /* optional; zero at first, like a handler's state */
	void (*free_shared)(void *shared); /* what it points to */
};

/* Each plugin has one `TC_PLUGIN = { TC_PLUGIN_VERSION, ... };`. */
#ifdef TC_PLUGIN_BUILT_IN
#define TC_PLUGIN                                                                                  \
	static const struct tc_plugin descriptor;                                                  \
	__attribute__((used, section("tc_plugins"))) static const struct tc_plugin *listed =       \
		&descriptor;                                                                       \
	static const struct tc_plugin descriptor
#else
extern const struct tc_plugin tc_plugin_descriptor;
#define TC_PLUGIN const struct tc_plugin tc_plugin_descriptor
#endif

/*
 * For hosts. Fills in all but `host`, `options` and `shared`; false if HANDLER does not fit FORMAT.
 */
bool tc_binding_match(struct tc_binding *binding, const struct tc_handler *handler,
		      const struct tc_format *format);
/* Then this, once those are set. False if memory ran out; LOG gets the handler's complaint. */
bool tc_binding_start(struct tc_binding *binding, const struct tc_log *log);
/* Accepts a zeroed binding. */
void tc_binding_stop(struct tc_binding *binding);

void *tc_plugin_shared_new(const struct tc_plugin *plugin);
void tc_plugin_shared_free(const struct tc_plugin *plugin, void *shared);

/* `print_arguments` for a host that knows no names: the values in hex. */
void tc_print_bare_arguments(const struct tc_binding *binding, const struct tc_record *record,
			     uint64_t function, struct tc_bytes arguments, struct tc_buf *out);
