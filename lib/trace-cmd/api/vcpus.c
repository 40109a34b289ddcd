/* Which host thread ran each CPU of each guest. */
#include "api/handle.h"

int tc_api_read_guests(struct tc_api_file *file, struct tc_error *err)
{
	if (tc_guests_read(file->trace->meta, &file->guests, err))
		return -1;
	if (file->guests.damaged)
		tc_warn(&file->log, "%s: the description of a guest is damaged", file->trace->path);
	return 0;
}

int tracecmd_get_guest_cpumap(struct tracecmd_input *handle, unsigned long long trace_id,
			      const char **name, int *vcpu_count, const int **cpu_pid)
{
	const struct tc_guest *guest = tc_guests_find(&handle->file->guests, trace_id);

	if (!guest)
		return -1;
	if (name)
		*name = guest->name;
	if (vcpu_count)
		*vcpu_count = (int)guest->cpus;
	if (cpu_pid)
		*cpu_pid = guest->threads;
	return 0;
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
