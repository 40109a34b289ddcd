#include "symbols/objects.h"

#include <sys/stat.h>

#include "base/hash.h"
#include "debuginfo/locate.h"
#include "proc/proc.h"

/* Files beyond so many show offsets in place of symbols. */
#define MOST_OPEN 2048

static void free_chain(void *first)
{
	for (struct tc_object *object = first, *next; object; object = next) {
		next = object->next;
		tc_elf_close(object->elf);
		tc_elf_close(object->debug);
		free(object);
	}
}

void tc_objects_free(struct tc_objects *objects)
{
	tc_map_free(&objects->by_hash, free_chain);
}

struct tc_object *tc_objects_obtain(struct tc_objects *objects, const char *path, uint64_t inode)
{
	const size_t size = strlen(path) + 1;
	const uint64_t hash = tc_hash(inode, path, size);
	struct tc_object *first = tc_map_get(&objects->by_hash, hash), *object;

	for (object = first; object; object = object->next)
		if (object->inode == inode && strcmp(object->path, path) == 0)
			return object;
	object = calloc(1, sizeof(*object) + size);
	if (!object || !tc_map_put(&objects->by_hash, hash, object)) {
		free(object);
		return NULL;
	}
	object->inode = inode;
	object->next = first;
	memcpy(object->path, path, size);
	return object;
}

static struct tc_elf *open_if_same(const char *path, uint64_t inode)
{
	struct tc_error ignored;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != inode)
		return NULL;
	return tc_elf_open(path, &ignored);
}

static void read_symbols(struct tc_object *object, pid_t pid)
{
	const struct tc_debug_search search = { .local_only = true };
	TC_AUTO_BUF struct tc_buf in_its_root = { 0 };
	struct tc_error ignored;

	object->elf = open_if_same(object->path, object->inode);
	if (!object->elf)
		object->elf = open_if_same(tc_proc_path_in_root(&in_its_root, pid, object->path),
					   object->inode);
	if (!object->elf)
		return;
	tc_elf_read_symbols(object->elf, object->elf, &ignored);
	if (!tc_elf_section(object->elf, ".symtab") &&
	    (object->debug = tc_find_debug_file(object->elf, &search)))
		tc_elf_read_symbols(object->elf, object->debug, &ignored);
	tc_symtab_sort(&object->elf->symbols);
}

struct tc_place tc_object_symbol(struct tc_objects *objects, struct tc_object *object, pid_t pid,
				 uint64_t offset)
{
	const struct tc_symtab_entry *symbol;
	uint64_t address;

	/* To read a data file would bring in the very pages whose faults are being watched. */
	if (!object->tried && object->has_code && object->inode &&
	    objects->open_count < MOST_OPEN) {
		object->tried = true;
		read_symbols(object, pid);
		objects->open_count += object->elf != NULL;
	}
	if (!object->elf || !tc_elf_offset_to_address(object->elf, offset, &address) ||
	    !(symbol = tc_symtab_at(&object->elf->symbols, address)))
		return (struct tc_place){ 0 };
	return (struct tc_place){ symbol->name, address - symbol->address };
}
