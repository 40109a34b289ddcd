#include "timesync/kvm.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "base/io.h"

static int compare_numbered(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int tc_vcpus_find(struct tc_vcpus *vcpus, pid_t qemu, struct tc_error *err)
{
	const char *stand_in = secure_getenv("TRACE_CMD_KVM_DIR");
	char pattern[PATH_MAX];
	glob_t found;
	int failed = 0;

	*vcpus = (struct tc_vcpus){ .qemu = qemu };
	snprintf(pattern, sizeof(pattern), "%s/%d-*/vcpu[0-9]*",
		 stand_in ? stand_in : "/sys/kernel/debug/kvm", qemu);
	if (!qemu || glob(pattern, GLOB_NOSORT, NULL, &found))
		return 0;
	qsort((void *)found.gl_pathv, found.gl_pathc, sizeof(char *), compare_numbered);
	for (size_t i = 0; i < found.gl_pathc && !failed; i++)
		failed = tc_strings_add(&vcpus->folders, found.gl_pathv[i], err);
	globfree(&found);
	return failed;
}

void tc_vcpus_free(struct tc_vcpus *vcpus)
{
	tc_strings_free(&vcpus->folders);
}

static int read_number(const struct tc_vcpus *vcpus, uint32_t cpu, const char *file,
		       uint64_t *value, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	char path[PATH_MAX];

	if (cpu >= vcpus->folders.count)
		return tc_fail(err, ENOENT, "KVM shows no vCPU for the guest's CPU %u", cpu);
	snprintf(path, sizeof(path), "%s/%s", vcpus->folders.items[cpu], file);
	if (tc_read_file(AT_FDCWD, path, TC_KIB, &text, err))
		return -1;
	*value = strtoull(tc_buf_text(&text), NULL, 10);
	return 0;
}

/* QEMU names its threads "CPU 0/KVM" and so on, when asked to as libvirt does. */
static pid_t find_named_thread(pid_t qemu, uint32_t cpu)
{
	char pattern[64], wanted[32];
	pid_t thread = -1;
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/comm", qemu);
	snprintf(wanted, sizeof(wanted), "CPU %u/", cpu);
	if (glob(pattern, 0, NULL, &found))
		return -1;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		TC_AUTO_BUF struct tc_buf name = { 0 };
		struct tc_error ignored;

		if (tc_read_file(AT_FDCWD, found.gl_pathv[i], TC_KIB, &name, &ignored) == 0 &&
		    strncmp(tc_buf_text(&name), wanted, strlen(wanted)) == 0)
			sscanf(found.gl_pathv[i], "/proc/%*d/task/%d", &thread);
	}
	globfree(&found);
	return thread;
}

pid_t tc_vcpus_thread(const struct tc_vcpus *vcpus, uint32_t cpu)
{
	struct tc_error ignored;
	uint64_t thread;

	if (read_number(vcpus, cpu, "pid", &thread, &ignored) == 0 && thread)
		return (pid_t)thread;
	return find_named_thread(vcpus->qemu, cpu);
}

int tc_vcpus_tsc(const struct tc_vcpus *vcpus, uint32_t cpu, struct tc_shift_sample *sample,
		 struct tc_error *err)
{
	uint64_t offset, ratio, bits;
	struct tc_error ignored;

	cpu = (uint32_t)TC_MIN(cpu, vcpus->folders.count - 1);
	if (read_number(vcpus, cpu, "tsc-offset", &offset, err))
		return -1;
	sample->offset = (int64_t)-offset;
	sample->scaling = 1;
	sample->fraction_bits = 0;
	if (read_number(vcpus, cpu, "tsc-scaling-ratio", &ratio, &ignored) == 0 &&
	    read_number(vcpus, cpu, "tsc-scaling-ratio-frac-bits", &bits, &ignored) == 0 &&
	    bits < 64 && ratio && ratio != UINT64_C(1) << bits) {
		/* guest = host * ratio + offset, and a sample goes the other way. */
		const long double inverse = (long double)(UINT64_C(1) << bits) / (long double)ratio;

		sample->scaling = (uint64_t)(inverse * (long double)(UINT64_C(1) << bits));
		sample->fraction_bits = bits;
		sample->offset = (int64_t)((long double)sample->offset * inverse);
	}
	return 0;
}
