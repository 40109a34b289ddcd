#include "timesync/kvm.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/guest.h"
#include "base/io.h"
#include "base/text.h"
#include "proc/proc.h"
#include "stream/clock.h"

#define DEBUGFS "/sys/kernel/debug"
#define VM_LINK "anon_inode:kvm-vm"
#define VCPU_LINK "anon_inode:kvm-vcpu:"
#define KVM_RUN_REQUEST 0xae80

static int open_debugfs(void)
{
	TC_AUTO_CLOSE int context = -1;
	struct statfs mounted;

	if (statfs(DEBUGFS, &mounted) == 0 && mounted.f_type == DEBUGFS_MAGIC)
		return open(DEBUGFS, O_PATH | O_CLOEXEC);
	context = (int)syscall(SYS_fsopen, "debugfs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

int tc_vcpus_find(struct tc_vcpus *vcpus, pid_t monitor, struct tc_error *err)
{
	*vcpus = (struct tc_vcpus){ .monitor = monitor };
	if (monitor && tc_proc_has_open(monitor, VM_LINK) && (vcpus->mount = open_debugfs()) >= 0)
		snprintf(vcpus->debugfs, sizeof(vcpus->debugfs), "%.31s",
			 tc_proc_path("self/fd/%d", vcpus->mount).text);
	return tc_vcpus_refresh(vcpus, err);
}

/* A machine's folder is named after the thread that made it, which need not be the first. */
static bool find_machine(const struct tc_vcpus *vcpus, char folder[static PATH_MAX])
{
	const char *stand_in = secure_getenv("TRACE_CMD_KVM_DIR");
	TC_AUTO(globfree) glob_t found = { 0 };

	if (!stand_in && !vcpus->debugfs[0])
		return false;
	snprintf(folder, PATH_MAX, "%s%s/[0-9]*-*", stand_in ?: vcpus->debugfs,
		 stand_in ? "" : "/kvm");
	glob(folder, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const long creator = strtol(basename(found.gl_pathv[i]), NULL, 10);

		if (creator == vcpus->monitor ||
		    tc_proc_process_of((pid_t)creator) == vcpus->monitor)
			return snprintf(folder, PATH_MAX, "%s", found.gl_pathv[i]);
	}
	return false;
}

static int compare_numbered(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int tc_vcpus_refresh(struct tc_vcpus *vcpus, struct tc_error *err)
{
	TC_AUTO(globfree) glob_t found = { 0 };
	char machine[PATH_MAX], pattern[PATH_MAX + 16];

	if (!find_machine(vcpus, machine))
		return 0;
	snprintf(pattern, sizeof(pattern), "%s/vcpu[0-9]*", machine);
	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return 0;
	qsort((void *)found.gl_pathv, found.gl_pathc, sizeof(char *), compare_numbered);
	tc_strings_free(&vcpus->folders);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (tc_strings_add(&vcpus->folders, found.gl_pathv[i], err))
			return -1;
	return 0;
}

void tc_vcpus_free(struct tc_vcpus *vcpus)
{
	tc_strings_free(&vcpus->folders);
	if (vcpus->debugfs[0])
		tc_close(&vcpus->mount);
	vcpus->debugfs[0] = '\0';
}

static int read_number(const char *folder, const char *file, uint64_t *value, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	if (tc_read_file(AT_FDCWD, path, TC_KIB, &text, err))
		return -1;
	*value = strtoull(tc_buf_text(&text), NULL, 10);
	return 0;
}

/* QEMU names its threads "CPU 0/KVM" and so on, when asked to as libvirt does. */
static long cpu_by_name(pid_t thread)
{
	struct tc_proc_task task;
	char *end;
	long cpu;

	if (!tc_proc_task(thread, &task) || !tc_starts_with(task.name, "CPU "))
		return -1;
	cpu = strtol(task.name + strlen("CPU "), &end, 10);
	return *end == '/' ? cpu : -1;
}

/* The thread of a halted vCPU sleeps in a call on that vCPU's descriptor. */
static long cpu_by_call(const struct tc_vcpus *vcpus, pid_t thread)
{
	TC_AUTO_BUF struct tc_buf call = { 0 }, link = { 0 };
	const char *target;
	char *at;

	if (strtol(tc_proc_text(&call, "%d/syscall", thread), &at, 10) != SYS_ioctl)
		return -1;
	target = tc_proc_link(&link, "%d/fd/%lu", thread, strtoul(at, &at, 16));
	if (strtoul(at, NULL, 16) != KVM_RUN_REQUEST || !tc_starts_with(target, VCPU_LINK))
		return -1;
	for (size_t i = 0; i < vcpus->folders.count; i++)
		if (strcmp(basename(vcpus->folders.items[i]) + strlen("vcpu"),
			   target + strlen(VCPU_LINK)) == 0)
			return (long)i;
	return -1;
}

void tc_vcpus_threads(const struct tc_vcpus *vcpus, int32_t *threads, uint32_t cpus)
{
	const size_t present = vcpus->folders.count ? TC_MIN(cpus, vcpus->folders.count) : cpus;
	TC_AUTO_PIDS struct tc_pids found = { 0 };
	struct tc_error ignored;
	bool complete = true;

	/* From Linux 6.5 KVM says it itself. */
	for (size_t cpu = 0; cpu < present; cpu++) {
		uint64_t thread;

		if (threads[cpu] == TC_NO_THREAD && vcpus->folders.count &&
		    read_number(vcpus->folders.items[cpu], "pid", &thread, &ignored) == 0 && thread)
			threads[cpu] = (int32_t)thread;
		complete &= threads[cpu] != TC_NO_THREAD;
	}
	if (complete)
		return;
	tc_proc_threads_of(vcpus->monitor, &found, &ignored);
	for (size_t i = 0; i < found.count; i++) {
		long cpu = cpu_by_name(found.items[i]);

		if (cpu < 0 && vcpus->folders.count)
			cpu = cpu_by_call(vcpus, found.items[i]);
		if (cpu >= 0 && cpu < (long)cpus && threads[cpu] == TC_NO_THREAD)
			threads[cpu] = found.items[i];
	}
}

int tc_vcpus_tsc(const struct tc_vcpus *vcpus, uint32_t cpu, struct tc_vcpu_tsc *tsc,
		 struct tc_error *err)
{
	struct tc_error ignored;
	const char *folder;

	if (!vcpus->folders.count)
		return tc_fail(err, ENOENT, "KVM shows no vCPU of process %d", vcpus->monitor);
	folder = vcpus->folders.items[TC_MIN(cpu, vcpus->folders.count - 1)];
	if (read_number(folder, "tsc-scaling-ratio", &tsc->ratio, &ignored) ||
	    read_number(folder, "tsc-scaling-ratio-frac-bits", &tsc->fraction_bits, &ignored) ||
	    !tsc->ratio || tsc->fraction_bits >= 64 ||
	    tsc->ratio == UINT64_C(1) << tsc->fraction_bits)
		*tsc = (struct tc_vcpu_tsc){ .ratio = 1 };
	return read_number(folder, "tsc-offset", &tsc->offset, err);
}

double tc_vcpu_tick_length(const struct tc_vcpu_tsc *tsc)
{
	return (double)(UINT64_C(1) << tsc->fraction_bits) / (double)tsc->ratio;
}

struct tc_shift_sample tc_vcpu_sample(const struct tc_vcpu_tsc *tsc, uint64_t host_tsc)
{
	struct tc_shift_sample sample = {
		.time = tc_multiply_shift(host_tsc, tsc->ratio, tsc->fraction_bits) + tsc->offset,
		.scaling = (uint64_t)(tc_vcpu_tick_length(tsc) *
				      (double)(UINT64_C(1) << tsc->fraction_bits)),
		.fraction_bits = tsc->fraction_bits,
	};

	sample.offset = (int64_t)(host_tsc - tc_multiply_shift(sample.time, sample.scaling,
							       sample.fraction_bits));
	return sample;
}
