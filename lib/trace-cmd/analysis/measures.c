#include "analysis/measures.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "symbols/stand_ins.h"

const char *tc_topic_name(enum tc_topic topic)
{
	static const char *const names[] = { "task", "self-time", "samples", "counter", "event" };

	return tc_topic_is_latency(topic) ? tc_latency_info((enum tc_latency_kind)topic)->name
					  : names[topic - TC_TOPIC_TASK_TIME];
}

static const char *intern(const struct tc_measures *measures, const char *text, size_t size)
{
	return tc_name(tc_model_names(measures->model), text, size);
}

const struct tc_measured *tc_measures_find(const struct tc_measures *measures, enum tc_topic topic,
					   const char *name)
{
	return tc_map_get(&measures->topics[topic],
			  (uintptr_t)intern(measures, name, strlen(name)));
}

/* NAME is one of the model's. */
static struct tc_measured *obtain(struct tc_measures *measures, enum tc_topic topic,
				  const char *name)
{
	struct tc_measured *measured =
		tc_map_obtain(&measures->topics[topic], (uintptr_t)name, sizeof(*measured));

	if (measured)
		measured->name = name;
	else
		tc_model_fail(measures->model);
	return measured;
}

static uint64_t slice_start(const struct tc_measures *measures, unsigned slice)
{
	return measures->start + measures->length / TC_SLICES * slice;
}

static unsigned slice_at(const struct tc_measures *measures, uint64_t time)
{
	return (unsigned)TC_MIN((time - TC_MIN(time, measures->start)) /
					(measures->length / TC_SLICES),
				TC_SLICES - 1);
}

static struct tc_measured *add(struct tc_measures *measures, enum tc_topic topic, const char *name,
			       uint64_t time, uint64_t amount)
{
	struct tc_measured *measured = obtain(measures, topic, name);
	const unsigned slice = slice_at(measures, time);

	if (!measured)
		return NULL;
	measured->count++;
	measured->sum += (double)amount;
	measured->squares += (double)amount * (double)amount;
	measured->slices[slice].count++;
	measured->slices[slice].sum += (double)amount;
	return measured;
}

/* Which worker of a pool takes a job is chance, so they all count as one. */
static const char *task_name(struct tc_measures *measures, const struct tc_comm *comm)
{
	const char *text = tc_comm_text(comm);
	const char *name = tc_map_get(&measures->kept_names, (uintptr_t)text);

	return name ? name
		    : tc_name_for_key(tc_model_names(measures->model), &measures->kept_names,
				      (uintptr_t)text, text,
				      fnmatch("kworker/*", text, 0) ? strlen(text)
								    : strcspn(text, "/"));
}

static const char *event_name(struct tc_measures *measures, const struct tc_format *format)
{
	const char *name = tc_map_get(&measures->kept_names, (uintptr_t)format);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (TC_LIKELY(name))
		return name;
	tc_buf_printf(&text, "%s:%s", format->system, format->name);
	return tc_name_for_key(tc_model_names(measures->model), &measures->kept_names,
			       (uintptr_t)format, tc_buf_text(&text), text.size);
}

static const char *function_name(const struct tc_measures *measures, uint64_t address)
{
	const char *name = tc_machine_function(measures->machine, address);
	char hex[24];

	return name ? name
		    : intern(measures, hex,
			     (size_t)snprintf(hex, sizeof(hex), "0x%" PRIx64, address));
}

static void on_latency(void *context, const struct tc_latency_sample *sample)
{
	struct tc_measures *measures = context;
	const char *name = tc_latency_key(&measures->probe, sample), *address;
	const bool nests = sample->kind == TC_LATENCY_FUNCTION || sample->kind == TC_LATENCY_IRQ ||
			   sample->kind == TC_LATENCY_SOFTIRQ;
	struct tc_measured *measured;

	/* These are the wake-ups again, which only one of the runs may have recorded. */
	if (sample->kind == TC_LATENCY_RUNQUEUE && strcmp(name, "wake-up") == 0)
		return;
	if (sample->kind == TC_LATENCY_WAKEUP || sample->kind == TC_LATENCY_RUNQUEUE)
		name = task_name(measures, sample->task.comm);
	else if (sample->kind == TC_LATENCY_LOCK && (address = strstr(name, " 0x")))
		name = intern(measures, name, (size_t)(address - name));
	else if (!tc_map_get(&measures->topics[sample->kind], (uintptr_t)name))
		name = intern(measures, name, strlen(name));
	measured =
		add(measures, (enum tc_topic)sample->kind, name, sample->is->end, sample->duration);
	if (!measured)
		return;
	measured->self_sum += (double)(nests ? sample->self : sample->duration);
	if (!measured->distribution)
		measured->distribution = calloc(1, sizeof(*measured->distribution));
	if (!measured->distribution ||
	    !tc_distribution_add(measured->distribution, sample->duration, sample->is->start))
		tc_model_fail(measures->model);
}

static void on_run(void *context, const struct tc_interval *run)
{
	struct tc_measures *measures = context;
	struct tc_measured *measured;
	unsigned last;

	if (!run->task || !run->task->pid || run->to == run->from || !run->machine->has_switches ||
	    !(measured = obtain(measures, TC_TOPIC_TASK_TIME,
				task_name(measures, run->task->name->now))))
		return;
	measured->count++;
	measured->sum += (double)(run->to - run->from);
	last = slice_at(measures, run->to);
	for (uint64_t from = run->from; from < run->to;) {
		const unsigned slice = slice_at(measures, from);
		const uint64_t to = slice < last ? slice_start(measures, slice + 1) : run->to;

		measured->slices[slice].sum += (double)(to - from);
		from = to;
	}
}

static void on_call(void *context, const struct tc_function_call *call)
{
	struct tc_measures *measures = context;
	const struct tc_open_call *frame = call->frame;
	const char *name = function_name(measures, frame->function);
	struct tc_measured *caller;
	double *time;

	if (!call->is.selected && !frame->selected_self_time)
		return;
	add(measures, TC_TOPIC_SELF_TIME, name, call->is.to, frame->selected_self_time);
	if (frame == call->is.task->frames.items ||
	    !(caller = obtain(measures, TC_TOPIC_SELF_TIME,
			      function_name(measures, frame[-1].function))))
		return;
	if ((time = tc_map_obtain(&caller->callees, (uintptr_t)name, sizeof(*time))))
		*time += (double)(call->is.to - call->is.from);
	else
		tc_model_fail(measures->model);
}

static const char *field_name(const struct tc_measures *measures, const struct tc_scene *scene,
			      size_t field)
{
	const struct tc_bytes text =
		tc_field_string(scene->kind->fields[field], scene->event->data, scene->event->size);

	return intern(measures, (const char *)text.data, text.size);
}

/* The unnamed code of each object is kept apart. */
static const char *unnamed_code(const struct tc_measures *measures, const struct tc_scene *scene)
{
	const struct tc_event *event = scene->event;
	const struct tc_field *field = tc_format_field(event->format, "object");
	const struct tc_bytes path =
		field ? tc_field_string(field, event->data, event->size) : (struct tc_bytes){ 0 };
	const char *object =
		path.size ? basename(intern(measures, (const char *)path.data, path.size)) : "";
	char name[NAME_MAX + 32];

	snprintf(name, sizeof(name), "%s%s%s", TC_UNKNOWN_FRAME, *object ? " in " : "", object);
	return intern(measures, name, strlen(name));
}

/* Only the first counter's samples are taken, since those of another do not add up with them. */
static void add_sample(struct tc_measures *measures, const struct tc_scene *scene)
{
	const char *counter = field_name(measures, scene, 1),
		   *symbol = field_name(measures, scene, 2);

	if (!measures->counter)
		measures->counter = counter;
	if (counter != measures->counter || !scene->task->pid)
		return;
	if (!*symbol)
		symbol = tc_machine_function(scene->machine,
					     tc_scene_number(scene, scene->kind->fields[3]));
	add(measures, strstr(counter, "-clock") ? TC_TOPIC_SAMPLED_TIME : TC_TOPIC_SAMPLED_COUNT,
	    symbol ? symbol : unnamed_code(measures, scene), scene->event->time,
	    tc_scene_number(scene, scene->kind->fields[0]));
}

static void note_gap(struct tc_measures *measures, uint64_t from, uint64_t to)
{
	if (to < measures->start || from > measures->start + measures->length)
		return;
	for (unsigned slice = slice_at(measures, from); slice <= slice_at(measures, to); slice++)
		measures->lossy_slices |= 1u << slice;
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct tc_measures *measures = context;
	const struct tc_event *event = scene->event;

	if (TC_UNLIKELY(scene->machine->in_gap || measures->was_in_gap || !scene->task))
		note_gap(measures, measures->latest_time, event->time);
	measures->was_in_gap = scene->machine->in_gap;
	measures->latest_time = event->time;
	if (!scene->task || !scene->selected || scene->is_copy || !event->format)
		return;
	add(measures, TC_TOPIC_EVENT, event_name(measures, event->format), event->time, 1);
	if (scene->kind->role == TC_ROLE_SAMPLE)
		add_sample(measures, scene);
}

static int choose_span(struct tc_measures *measures, struct tc_error *err)
{
	const struct tc_criteria *criteria = tc_model_criteria(measures->model);
	const struct tc_extent whole = tc_stream_whole_extent(tc_model_stream(measures->model));
	const uint64_t end = TC_MIN(whole.last_time, criteria->has_to ? criteria->to : UINT64_MAX);

	measures->start = TC_MAX(whole.first_time, criteria->has_from ? criteria->from : 0);
	measures->length = whole.has_events && end > measures->start ? end - measures->start : 0;
	measures->latest_time = whole.first_time;
	if (measures->length >= TC_SLICES)
		return 0;
	tc_error_set(err, ENODATA, "%s has no stretch of events to compare",
		     measures->machine->trace->path);
	return criteria->has_from || criteria->has_to
		       ? tc_hint(err, "--from and --to count from each run's first event.")
		       : tc_hint(err, "See what it holds with trace-cmd summary.");
}

int tc_measures_start(struct tc_measures *measures, struct tc_model *model, struct tc_error *err)
{
	const struct tc_observer observer = { measures, .event = on_event, .run = on_run,
					      .call = on_call };
	const char *path;

	measures->model = model;
	measures->machine = tc_model_machine(model, 0);
	path = measures->machine->trace->path;
	if (tc_model_machine_count(model) > 1) {
		tc_error_set(err, EINVAL, "%s holds several boots, and so is not one run", path);
		return tc_hint(err, "Keep one of its buffers with trace-cmd split.");
	}
	if (choose_span(measures, err))
		return -1;
	if (!measures->machine->in_nanoseconds) {
		tc_error_set(err, EINVAL, "the clock of %s counts ticks, and not time", path);
		return tc_hint(err, "Give the ticks in a second with --ts2secs.");
	}
	measures->probe = (struct tc_latency_probe){ ~(1u << TC_LATENCY_SPAN), .take = on_latency,
						     .context = measures };
	return tc_model_observe(model, &observer, err) < 0
		       ? -1
		       : tc_latency_probe_start(&measures->probe, model, err);
}

static void free_measured(void *item)
{
	struct tc_measured *measured = item;

	if (measured->distribution)
		tc_distribution_free(measured->distribution);
	free(measured->distribution);
	tc_map_free(&measured->callees, free);
	free(measured);
}

void tc_measures_free(struct tc_measures *measures)
{
	for (size_t i = 0; i < TC_TOPICS; i++)
		tc_map_free(&measures->topics[i], free_measured);
	tc_map_free(&measures->kept_names, NULL);
	tc_latency_probe_free(&measures->probe);
}
