#include "rewrite/attach.h"

#include "base/guest.h"
#include "base/random.h"
#include "container/output.h"
#include "rewrite/convert.h"
#include "rewrite/verify.h"
#include "stream/stream.h"

struct linking {
	const struct tc_attachment *attachment;
	struct tc_stream *stream;
	struct tc_trace *host;
	struct tc_reader *guest;
	uint32_t cpus;
	int32_t *threads; /* for each of the guest's CPUs */
};

static void end_linking(struct linking *link)
{
	tc_stream_free(link->stream);
	tc_reader_free(link->guest);
	free(link->threads);
}

static bool is_candidate(const struct tc_attachment *attachment, int32_t pid)
{
	for (size_t i = 0; i < attachment->pid_count; i++)
		if (attachment->pids[i] == pid)
			return true;
	return false;
}

static int find_threads(struct linking *link, const struct tc_log *log, struct tc_error *err)
{
	const struct tc_format *kinds[] = {
		tc_catalog_find(link->host->catalog, "kvm", "kvm_entry"),
		tc_catalog_find(link->host->catalog, "kvm", "kvm_exit")
	};
	const struct tc_event *event;
	uint32_t found = 0;

	for (uint32_t cpu = 0; cpu < link->cpus; cpu++)
		link->threads[cpu] = TC_NO_THREAD;
	while (found < link->cpus && (event = tc_stream_next(link->stream))) {
		const struct tc_format *format = event->data ? event->format : NULL;
		const struct tc_field *field = format && (format == kinds[0] || format == kinds[1])
						       ? tc_format_field(format, "vcpu_id")
						       : NULL;
		const uint64_t cpu =
			field ? tc_field_number(field, event->data, event->size) : UINT64_MAX;

		if (cpu < link->cpus && link->threads[cpu] == TC_NO_THREAD &&
		    is_candidate(link->attachment,
				 tc_common_pid(event->data, format->big_endian))) {
			link->threads[cpu] = tc_common_pid(event->data, format->big_endian);
			found++;
		}
	}
	if (!found) {
		tc_error_set(err, ENOENT, "%s has no kvm_entry or kvm_exit event of these PIDs",
			     link->attachment->host);
		return tc_hint(err, "Record the host with -e kvm, and name the threads in "
				    "/proc/QEMU-PID/task.");
	}
	if (found < link->cpus)
		tc_warn(log, "the host's threads of only %u of the guest's %u CPUs were found",
			found, link->cpus);
	return 0;
}

/* A trace that has none gets one. */
static int obtain_trace_id(struct tc_metadata *meta, uint64_t *id, struct tc_error *err)
{
	uint8_t bytes[8];

	*id = tc_metadata_trace_id(meta);
	if (*id)
		return 0;
	*id = tc_random_id();
	tc_store(bytes, sizeof(bytes), meta->big_endian, *id);
	return tc_metadata_add_option(meta, TC_OPTION_TRACEID, bytes, sizeof(bytes), err);
}

static int tell_host(const struct linking *link, uint64_t guest_id, struct tc_error *err)
{
	const struct tc_guest guest = { "", guest_id, link->cpus, link->threads };

	return tc_guest_store(&guest, link->host->meta, err);
}

/* The shift gives the host's raw times, so the guest needs the host's way to nanoseconds too. */
static int copy_conversion(const struct tc_clock *host, struct tc_metadata *guest,
			   struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	if (!host->tsc_multiplier)
		return 0;
	tc_buf_add_integer(&payload, host->tsc_multiplier, 4, guest->big_endian);
	tc_buf_add_integer(&payload, host->tsc_shift, 4, guest->big_endian);
	tc_buf_add_integer(&payload, host->tsc_offset, 8, guest->big_endian);
	tc_metadata_remove_options(guest, TC_OPTION_TSC2NSEC);
	return tc_metadata_add_option(guest, TC_OPTION_TSC2NSEC, payload.data, payload.size, err);
}

static int tell_guest(const struct linking *link, uint64_t host_id, struct tc_error *err)
{
	const struct tc_attachment *attachment = link->attachment;
	struct tc_metadata *guest = tc_reader_metadata(link->guest);
	TC_AUTO_FREE struct tc_shift_sample *samples = calloc(guest->cpus + 1, sizeof(*samples));
	TC_AUTO_FREE struct tc_shift_series *series = calloc(guest->cpus + 1, sizeof(*series));

	if (!samples || !series)
		return tc_fail_memory(err);
	for (uint32_t cpu = 0; cpu < guest->cpus; cpu++) {
		samples[cpu] =
			attachment->shift_count
				? attachment->shifts[TC_MIN(cpu, attachment->shift_count - 1)]
				: (struct tc_shift_sample){ .scaling = 1 };
		series[cpu] = (struct tc_shift_series){ &samples[cpu], 1, 1 };
	}
	if (tc_shift_store(&(struct tc_shift){ host_id, false, series, guest->cpus }, guest, err))
		return -1;
	return copy_conversion(link->host->clock, guest, err);
}

static int open_files(struct linking *link, const struct tc_log *log, struct tc_error *err)
{
	const struct tc_attachment *attachment = link->attachment;

	if (tc_same_file(attachment->host, attachment->guest))
		return tc_fail(err, EINVAL, "the host's trace and the guest's are the same file");
	if (tc_verify(attachment->host, err) || tc_verify(attachment->guest, err) ||
	    tc_output_check(attachment->host, err) || tc_output_check(attachment->guest, err))
		return -1;
	link->guest = tc_reader_open(attachment->guest, err);
	link->stream = link->guest ? tc_stream_new(log, err) : NULL;
	link->host =
		link->stream ? tc_stream_add_file(link->stream, attachment->host, NULL, err) : NULL;
	if (!link->host)
		return -1;
	link->cpus = attachment->cpus ? attachment->cpus : tc_reader_metadata(link->guest)->cpus;
	if (attachment->shift_count > link->cpus)
		return tc_fail(err, EINVAL, "%zu time shifts are given for %u CPUs",
			       attachment->shift_count, link->cpus);
	link->threads = tc_allocate((link->cpus + 1) * sizeof(*link->threads), err);
	return link->threads ? 0 : -1;
}

int tc_attach(const struct tc_attachment *attachment, const struct tc_log *log,
	      struct tc_error *err)
{
	TC_AUTO(end_linking) struct linking link = { attachment };
	uint64_t host_id, guest_id;

	if (open_files(&link, log, err) || find_threads(&link, log, err) ||
	    obtain_trace_id(link.host->meta, &host_id, err) ||
	    obtain_trace_id(tc_reader_metadata(link.guest), &guest_id, err) ||
	    tell_host(&link, guest_id, err) || tell_guest(&link, host_id, err))
		return -1;
	if (tc_convert(link.guest, attachment->guest, tc_reader_format(link.guest), log, err) ||
	    tc_convert(link.host->reader, attachment->host, tc_reader_format(link.host->reader),
		       log, err))
		return -1;
	return 0;
}
