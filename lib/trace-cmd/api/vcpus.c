/* Which host thread ran each CPU of each guest. */
#include "api/handle.h"

static int read_guest(struct tc_api_file *file, const struct tc_buf *payload, struct tc_error *err)
{
	struct tc_cursor in =
		tc_cursor(payload->data, payload->size, file->trace->meta->big_endian);
	TC_AUTO_FREE int *pids = NULL;
	struct tc_api_guest *slot;
	struct tc_guest guest;

	if (!tc_guest_decode(&in, &guest)) {
		tc_warn(&file->log, "%s: the description of a guest is damaged", file->trace->path);
		return 0;
	}
	pids = malloc((guest.cpus + 1) * sizeof(*pids));
	slot = pids ? TC_PUSH(&file->guests) : NULL;
	if (!slot)
		return tc_fail_memory(err);
	for (uint32_t cpu = 0; cpu < guest.cpus; cpu++)
		pids[cpu] = TC_NO_THREAD;
	for (uint32_t i = 0; i < guest.cpus; i++) {
		const struct tc_guest_cpu entry = tc_guest_decode_cpu(&in);

		if (entry.cpu < guest.cpus)
			pids[entry.cpu] = entry.thread;
	}
	*slot = (struct tc_api_guest){ guest, TC_TAKE(pids) };
	return 0;
}

int tc_api_read_guests(struct tc_api_file *file, struct tc_error *err)
{
	const struct tc_metadata *meta = file->trace->meta;

	for (size_t i = 0; i < meta->options.count; i++) {
		const struct tc_option *option = &meta->options.items[i];

		if (option->id == TC_OPTION_GUEST && read_guest(file, &option->payload, err))
			return -1;
	}
	return 0;
}

int tracecmd_get_guest_cpumap(struct tracecmd_input *handle, unsigned long long trace_id,
			      const char **name, int *vcpu_count, const int **cpu_pid)
{
	for (size_t i = 0; i < handle->file->guests.count; i++) {
		const struct tc_api_guest *guest = &handle->file->guests.items[i];

		if (guest->about.trace_id != trace_id)
			continue;
		if (name)
			*name = guest->about.name;
		if (vcpu_count)
			*vcpu_count = (int)guest->about.cpus;
		if (cpu_pid)
			*cpu_pid = guest->pids;
		return 0;
	}
	return -1;
}

void tc_api_leave_vcpus(struct tracecmd_input *handle)
{
	struct tc_api_vcpus *vcpus = TC_TAKE(handle->vcpus);

	for (size_t i = 0; vcpus && i < vcpus->maps.count; i++)
		if (vcpus->maps.items[i].guest == handle)
			vcpus->maps.items[i].guest = NULL;
	if (vcpus && !--vcpus->references) {
		free(vcpus->maps.items);
		free(vcpus);
	}
}

static void join_vcpus(struct tracecmd_input *handle, struct tc_api_vcpus *vcpus)
{
	vcpus->references++;
	tc_api_leave_vcpus(handle);
	handle->vcpus = vcpus;
}

int tracecmd_map_vcpus(struct tracecmd_input **handles, int nr_handles)
{
	struct tc_api_vcpus *vcpus = nr_handles > 0 ? calloc(1, sizeof(*vcpus)) : NULL;
	int guests = 0;

	if (!vcpus)
		return -1;
	join_vcpus(handles[0], vcpus);
	for (int i = 1; i < nr_handles; i++) {
		const int *pids;
		int count;

		if (tracecmd_get_guest_cpumap(handles[0], tracecmd_get_traceid(handles[i]), NULL,
					      &count, &pids))
			continue;
		join_vcpus(handles[i], vcpus);
		guests++;
		for (int cpu = 0; cpu < count; cpu++) {
			struct tracecmd_cpu_map *map = TC_PUSH(&vcpus->maps);

			if (!map)
				return -1;
			*map = (struct tracecmd_cpu_map){ handles[i], cpu, pids[cpu] };
		}
	}
	return guests;
}

struct tracecmd_cpu_map *tracecmd_get_cpu_map(struct tracecmd_input *handle, int cpu)
{
	for (size_t i = 0; handle->vcpus && i < handle->vcpus->maps.count; i++)
		if (handle->vcpus->maps.items[i].guest == handle &&
		    handle->vcpus->maps.items[i].cpu == cpu)
			return &handle->vcpus->maps.items[i];
	return NULL;
}

struct tracecmd_cpu_map *tracecmd_map_find_by_host_pid(struct tracecmd_input *handle, int host_pid)
{
	for (size_t i = 0; handle->vcpus && i < handle->vcpus->maps.count; i++)
		if (handle->vcpus->maps.items[i].host_pid == host_pid &&
		    handle->vcpus->maps.items[i].guest)
			return &handle->vcpus->maps.items[i];
	return NULL;
}

struct tracecmd_input *tracecmd_map_get_guest(struct tracecmd_cpu_map *map)
{
	return map->guest;
}

int tracecmd_map_get_host_pid(struct tracecmd_cpu_map *map)
{
	return map->host_pid;
}

void tracecmd_map_set_private(struct tracecmd_cpu_map *map, void *priv)
{
	map->private_data = priv;
}

void *tracecmd_map_get_private(struct tracecmd_cpu_map *map)
{
	return map->private_data;
}
