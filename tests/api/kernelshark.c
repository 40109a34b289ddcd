/* kernelshark FILE: every entry that KernelShark's library loads, one a line, for each buffer. */
#include <kernelshark/libkshark.h>
#include <stdio.h>

/* Its header needs C++. */
int kshark_tep_init_all_buffers(struct kshark_context *context, int stream);

int main(int argc, char **argv)
{
	struct kshark_context *context = NULL;
	struct kshark_entry **entries = NULL;
	ssize_t count;
	int stream;

	if (argc != 2 || !kshark_instance(&context))
		return 2;
	stream = kshark_open(context, argv[1]);
	if (stream < 0 || kshark_tep_init_all_buffers(context, stream) < 0)
		return 1;
	count = kshark_load_all_entries(context, &entries);
	for (ssize_t i = 0; i < count; i++) {
		const struct kshark_entry *entry = entries[i];
		char *task = kshark_get_task(entry), *name = kshark_get_event_name(entry);
		char *info = kshark_get_info(entry);

		printf("%d\t%d\t%lld\t%s-%d\t%s\t%.*s\n", entry->stream_id, entry->cpu,
		       (long long)entry->ts, task, entry->pid, name,
		       info ? (int)strcspn(info, "\n") : 0, info);
		free(task);
		free(name);
		free(info);
	}
	for (ssize_t i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	kshark_free(context);
	return count < 0;
}
