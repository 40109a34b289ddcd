/* Prints the guests and vCPU threads that KernelShark's combined plot finds in these files. */
#include <kernelshark/libkshark-tepdata.h>
#include <kernelshark/libkshark.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct kshark_host_guest_map *guests = NULL;
	struct kshark_context *context = NULL;
	int count;

	if (!kshark_instance(&context))
		return 1;
	for (int i = 1; i < argc; i++)
		if (kshark_open(context, argv[i]) < 0)
			return 1;
	count = kshark_tracecmd_get_hostguest_mapping(&guests);
	for (int i = 0; i < count; i++) {
		printf("%s", guests[i].guest_name);
		for (int cpu = 0; cpu < guests[i].vcpu_count; cpu++)
			printf(" %d", guests[i].cpu_pid[cpu]);
		printf("\n");
	}
	return count <= 0;
}
