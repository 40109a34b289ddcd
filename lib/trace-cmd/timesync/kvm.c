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
#include "stream/clock.h"

#define DEBUGFS "/sys/kernel/debug"
#define VM_LINK "anon_inode:kvm-vm"
#define VCPU_LINK "anon_inode:kvm-vcpu:"
#define KVM_RUN_REQUEST 0xae80

static bool link_starts_with(const char *path, const char *start, char target[static PATH_MAX])
{
	const ssize_t size = readlink(path, target, PATH_MAX - 1);

	target[TC_MAX(size, 0)] = '\0';
	return tc_starts_with(target, start);
}

bool tc_process_has_open(pid_t pid, const char *target)
{
	TC_AUTO(globfree) glob_t found = { 0 };
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "/proc/%d/fd/*", pid);
	glob(text, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (link_starts_with(found.gl_pathv[i], target, text))
			return true;
	return false;
}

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
	if (monitor && tc_process_has_open(monitor, VM_LINK) &&
	    (vcpus->mount = open_debugfs()) >= 0)
		snprintf(vcpus->debugfs, sizeof(vcpus->debugfs), "/proc/self/fd/%d", vcpus->mount);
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

		snprintf(folder, PATH_MAX, "/proc/%d/task/%ld", vcpus->monitor, creator);
		if (creator == vcpus->monitor || access(folder, F_OK) == 0)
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

static int read_text(const char *folder, const char *file, struct tc_buf *text,
		     struct tc_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return tc_read_file(AT_FDCWD, path, TC_KIB, text, err);
}

static int read_number(const char *folder, const char *file, uint64_t *value, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (read_text(folder, file, &text, err))
		return -1;
	*value = strtoull(tc_buf_text(&text), NULL, 10);
	return 0;
}

/* QEMU names its threads "CPU 0/KVM" and so on, when asked to as libvirt does. */
static long cpu_by_name(const char *thread)
{
	TC_AUTO_BUF struct tc_buf name = { 0 };
	struct tc_error ignored;
	char *end;
	long cpu;

	if (read_text(thread, "comm", &name, &ignored) ||
	    !tc_starts_with(tc_buf_text(&name), "CPU "))
		return -1;
	cpu = strtol(tc_buf_text(&name) + strlen("CPU "), &end, 10);
	return *end == '/' ? cpu : -1;
}

/* The thread of a halted vCPU sleeps in a call on that vCPU's descriptor. */
static long cpu_by_call(const struct tc_vcpus *vcpus, const char *thread)
{
	TC_AUTO_BUF struct tc_buf call = { 0 };
	char path[PATH_MAX], target[PATH_MAX], *at;
	struct tc_error ignored;
	unsigned long fd;

	if (read_text(thread, "syscall", &call, &ignored) ||
	    strtol(tc_buf_text(&call), &at, 10) != SYS_ioctl)
		return -1;
	fd = strtoul(at, &at, 16);
	snprintf(path, sizeof(path), "%s/fd/%lu", thread, fd);
	if (strtoul(at, NULL, 16) != KVM_RUN_REQUEST || !link_starts_with(path, VCPU_LINK, target))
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
	TC_AUTO(globfree) glob_t found = { 0 };
	bool complete = true;
	char pattern[64];

	/* From Linux 6.5 KVM says it itself. */
	for (size_t cpu = 0; cpu < present; cpu++) {
		struct tc_error ignored;
		uint64_t thread;

		if (threads[cpu] == TC_NO_THREAD && vcpus->folders.count &&
		    read_number(vcpus->folders.items[cpu], "pid", &thread, &ignored) == 0 && thread)
			threads[cpu] = (int32_t)thread;
		complete &= threads[cpu] != TC_NO_THREAD;
	}
	if (complete)
		return;
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", vcpus->monitor);
	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		long cpu = cpu_by_name(found.gl_pathv[i]);

		if (cpu < 0 && vcpus->folders.count)
			cpu = cpu_by_call(vcpus, found.gl_pathv[i]);
		if (cpu >= 0 && cpu < (long)cpus && threads[cpu] == TC_NO_THREAD)
			threads[cpu] = (int32_t)strtol(basename(found.gl_pathv[i]), NULL, 10);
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
