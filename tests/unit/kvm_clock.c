#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "timesync/kvm.h"

#include <cmocka.h>

/* vCPUs 0, 1, 8 and 10; the last runs at twice the host's rate. */
static const char make_debugfs[] =
	"cd $TRACE_CMD_KVM_DIR && for n in 0 1 8 10; do mkdir -p 77-4/vcpu$n && "
	"echo -${n}000 >77-4/vcpu$n/tsc-offset && echo 5$n >77-4/vcpu$n/pid; done && "
	"cd 77-4/vcpu10 && echo 8589934592 >tsc-scaling-ratio && "
	"echo 32 >tsc-scaling-ratio-frac-bits";

static void each_cpu_gets_its_vcpu_across_gaps(void **state)
{
	static const pid_t threads[] = { 50, 51, 58, 510 };
	static const int64_t offsets[] = { 0, 1000, 8000, 5000 };
	char folder[] = "/tmp/kvm-XXXXXX";
	int32_t found[] = { -1, -1, -1, -1, -1 };
	struct tc_shift_sample sample;
	struct tc_vcpu_tsc tsc;
	struct tc_vcpus vcpus;
	struct tc_error err;

	setenv("TRACE_CMD_KVM_DIR", mkdtemp(folder), 1);
	assert_int_equal(system(make_debugfs), 0);
	assert_int_equal(tc_vcpus_find(&vcpus, 77, &err), 0);
	tc_vcpus_threads(&vcpus, found, 5);
	for (uint32_t cpu = 0; cpu < 4; cpu++) {
		assert_int_equal(found[cpu], threads[cpu]);
		assert_int_equal(tc_vcpus_tsc(&vcpus, cpu, &tsc, &err), 0);
		sample = tc_vcpu_sample(&tsc, 100000);
		assert_int_equal(sample.offset, offsets[cpu]);
	}
	/* At host time 100000 that guest CPU reads 2 * 100000 - 10000. */
	assert_int_equal((190000 * sample.scaling >> sample.fraction_bits) + sample.offset, 100000);
	/* A CPU that has not been plugged in. */
	assert_int_equal(tc_vcpus_tsc(&vcpus, 4, &tsc, &err), 0);
	assert_int_equal(tc_vcpu_sample(&tsc, 100000).offset, 5000);
	assert_int_equal(found[4], -1);
	tc_vcpus_free(&vcpus);
	assert_int_equal(system("rm -r $TRACE_CMD_KVM_DIR"), 0);
	(void)state;
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_cpu_gets_its_vcpu_across_gaps) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
