/*
 * walk HOW FILE [ARGUMENT]: prints the records that one way of reading gives. The first ways need
 * only the interface of Debian 12's library, so the same program can run on that.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trace-cmd.h>

static int show(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *stop)
{
	unsigned sum = 0;

	for (int i = 0; i < record->size; i++)
		sum = sum * 31 + ((const unsigned char *)record->data)[i];
	printf("%llu cpu %d/%d size %d lost %lld sum %x %s\n", record->ts, cpu, record->cpu,
	       record->size, record->missed_events, sum,
	       (const char *)tracecmd_get_private(handle));
	return stop ? 7 : 0;
}

static int follow(struct tracecmd_input *handle, struct tep_event *event, struct tep_record *record,
		  int cpu, void *label)
{
	printf("%s %s ", (const char *)label, event->name);
	return show(handle, record, cpu, NULL);
}

static int tally(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *sum)
{
	(void)handle;
	*(unsigned long long *)sum +=
		record->ts + (unsigned)cpu + *(const unsigned char *)record->data;
	return 0;
}

/* Reads each record again by its offset, while the first copy is still held. */
static int by_cpu(struct tracecmd_input *handle, const char *path)
{
	struct tracecmd_input *again =
		tracecmd_open_fd(open(path, O_RDONLY), TRACECMD_FL_LOAD_NO_PLUGINS);

	tracecmd_set_private(again, "again");
	for (int cpu = 0; cpu < tep_get_cpus(tracecmd_get_tep(handle)); cpu++) {
		struct tep_record *first = tracecmd_read_cpu_first(handle, cpu), *record;

		while ((record = tracecmd_read_data(handle, cpu))) {
			int found_cpu;
			struct tep_record *found =
				tracecmd_read_at(handle, record->offset, &found_cpu);

			show(handle, record, cpu, NULL);
			if (!found || found->ts != record->ts || found_cpu != cpu)
				return 1;
			tracecmd_free_record(found);
			tracecmd_free_record(record);
		}
		if (first)
			show(handle, first, cpu, NULL);
		tracecmd_free_record(first);
		first = tracecmd_read_cpu_first(again, cpu);
		if (first)
			show(again, first, cpu, NULL);
		tracecmd_free_record(first);
	}
	tracecmd_close(again);
	return 0;
}

static int instances(struct tracecmd_input *top)
{
	struct tracecmd_input *handles[8] = { top };
	int count = 1, result;

	for (; count <= tracecmd_buffer_instances(top) && count < 8; count++) {
		handles[count] = tracecmd_buffer_instance_handle(top, count - 1);
		tracecmd_set_private(handles[count],
				     (void *)tracecmd_buffer_instance_name(top, count - 1));
	}
	result = tracecmd_iterate_events_multi(handles, count, show, NULL);
	while (--count)
		tracecmd_close(handles[count]);
	return result;
}

static int guests(struct tracecmd_input *host, const char *path)
{
	struct tracecmd_input *handles[] = { host, tracecmd_open(path, 0) };
	struct tracecmd_cpu_map *map;

	printf("%d guest\n", tracecmd_map_vcpus(handles, 2));
	for (int cpu = 0; (map = tracecmd_get_cpu_map(handles[1], cpu)); cpu++) {
		const int pid = tracecmd_map_get_host_pid(map);

		tracecmd_map_set_private(map, "mapped");
		map = tracecmd_map_find_by_host_pid(host, pid);
		printf("cpu %d pid %d %s %d\n", cpu, pid,
		       (const char *)tracecmd_map_get_private(map),
		       tracecmd_map_get_guest(map) == handles[1]);
	}
	tracecmd_close(handles[1]);
	return 0;
}

static int walk(struct tracecmd_input *handle, const char *how, const char *path,
		const char *argument)
{
	unsigned long long sum = 0;
	cpu_set_t cpus;

	if (!strcmp(how, "cpus"))
		return by_cpu(handle, path);
	if (!strcmp(how, "instances"))
		return instances(handle);
	if (!strcmp(how, "guests"))
		return guests(handle, argument);
	if (!strcmp(how, "sum"))
		return tracecmd_iterate_events(handle, NULL, 0, tally, &sum) ||
		       printf("%llx\n", sum) < 0;
	if (!strcmp(how, "one-cpu")) {
		CPU_ZERO(&cpus);
		CPU_SET(1, &cpus);
		tracecmd_add_ts_offset(handle, 1000);
		return tracecmd_iterate_events(handle, &cpus, sizeof(cpus), show, NULL);
	}
	if (!strcmp(how, "filter") && !tracecmd_filter_add(handle, argument, false))
		return 1;
	if (!strcmp(how, "follow") &&
	    (tracecmd_follow_event(handle, NULL, argument, follow, "event") ||
	     tracecmd_follow_missed_events(handle, follow, "loss")))
		return 1;
	if (!strcmp(how, "reverse"))
		return tracecmd_iterate_events_reverse(handle, NULL, 0, show, NULL, false);
	if (!strcmp(how, "steps")) {
		tracecmd_iterate_events(handle, NULL, 0, tally, &sum);
		tracecmd_iterate_reset(handle);
		while (tracecmd_iterate_events(handle, NULL, 0, show, "stop") == 7)
			;
		return 0;
	}
	return tracecmd_iterate_events(handle, NULL, 0, show, NULL);
}

int main(int argc, char **argv)
{
	struct tracecmd_input *handle =
		argc > 2 ? tracecmd_open(argv[2], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;
	int result;

	if (!handle) {
		perror("walk");
		return 2;
	}
	tracecmd_set_private(handle, "top");
	result = walk(handle, argv[1], argv[2], argv[3]);
	tracecmd_close(handle);
	return result;
}
