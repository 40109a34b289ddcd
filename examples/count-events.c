/*
 * Counts each kind of event in a trace's top buffer.
 *
 *	cc count-events.c $(pkg-config --cflags --libs libtracecmd) -o count-events
 *	./count-events trace.dat
 */
#include <stdint.h>
#include <stdio.h>
#include <trace-cmd.h>

struct counts {
	struct tep_handle *tep;
	unsigned long long by_id[UINT16_MAX + 1];
};

static int count(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *data)
{
	struct counts *counts = data;

	(void)handle;
	if (record->missed_events)
		fprintf(stderr, "CPU %d lost events\n", cpu);
	counts->by_id[(uint16_t)tep_data_type(counts->tep, record)]++;
	return 0;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "trace.dat";
	struct tracecmd_input *handle = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	static struct counts counts;

	if (!handle) {
		perror(path);
		return 1;
	}
	counts.tep = tracecmd_get_tep(handle);
	tracecmd_iterate_events(handle, NULL, 0, count, &counts);
	for (int id = 0; id <= UINT16_MAX; id++) {
		const struct tep_event *event =
			counts.by_id[id] ? tep_find_event(counts.tep, id) : NULL;

		if (event)
			printf("%10llu %s\n", counts.by_id[id], event->name);
	}
	tracecmd_close(handle);
	return 0;
}
