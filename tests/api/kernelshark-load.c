/* kernelshark-load FILE: loads every entry, as KernelShark does before it draws, and counts them.
 */
#include <kernelshark/libkshark.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct kshark_context *context = NULL;
	struct kshark_entry **entries = NULL;
	ssize_t count;

	if (argc != 2 || !kshark_instance(&context) || kshark_open(context, argv[1]) < 0)
		return 1;
	count = kshark_load_all_entries(context, &entries);
	printf("%zd\n", count);
	/* Freeing them is no part of the time to a picture. */
	return count <= 0;
}
