#include "symbols/objects.h"

#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "base/hash.h"
#include "base/io.h"
#include "debuginfo/locate.h"
#include "debuginfo/unwind.h"
#include "proc/proc.h"

/* Files beyond so many show offsets in place of symbols. */
#define MOST_OPEN 2048

static void free_frame(void *frame)
{
	free(((struct tc_known_frame *)frame)->rule);
	free(((struct tc_known_frame *)frame)->symbol);
	free(frame);
}

static void free_chain(void *first)
{
	for (struct tc_object *object = first, *next; object; object = next) {
		next = object->next;
		tc_map_free(&object->frames, free_frame);
		tc_frame_rules_close(object->rules);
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
		if (object->inode == inode && !object->is_stale && strcmp(object->path, path) == 0)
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

/* Every process of our word size has the same one. */
static struct tc_elf *open_own_vdso(uint64_t size)
{
	const void *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	TC_AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	struct tc_error ignored;

	if (!image || fd < 0 || write(fd, image, size) <= 0)
		return NULL;
	return tc_elf_open(tc_proc_path("self/fd/%d", fd).text, &ignored);
}

static struct tc_elf *open_in_root(const struct tc_object *object, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	return pid ? open_if_same(tc_proc_path_in_root(&path, pid, object->path), object->inode)
		   : NULL;
}

static struct tc_elf *find_file(const struct tc_object *object, pid_t pid, pid_t parent,
				uint64_t start, uint64_t end)
{
	struct tc_elf *elf;

	if (!object->inode)
		return strcmp(object->path, TC_VDSO) == 0 && end ? open_own_vdso(end - start)
								 : NULL;
	/* A process that has gone most likely shared its parent's mounts. */
	if ((elf = open_if_same(object->path, object->inode)) ||
	    (elf = open_in_root(object, pid)) || (elf = open_in_root(object, parent)))
		return elf;
	/* A file that was deleted or replaced is still to be had there. */
	return open_if_same(tc_proc_path("%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end).text,
			    object->inode);
}

void tc_object_check(struct tc_object *object, uint64_t then)
{
	struct stat status;
	uint64_t modified;

	if (!object->elf || !object->inode || stat(object->elf->path, &status) ||
	    status.st_ino != object->inode)
		return;
	modified = tc_timespec_ns(status.st_mtim);
	if (!object->modified)
		object->modified = modified;
	/* A time in the future is a wrong clock's, and no sign of a change. */
	object->is_stale |= modified != object->modified ||
			    (modified > then && modified <= tc_clock_ns(CLOCK_REALTIME));
}

bool tc_object_open(struct tc_objects *objects, struct tc_object *object, pid_t pid, pid_t parent,
		    uint64_t start, uint64_t end)
{
	/* To read a data file would bring in the very pages whose faults are being watched. */
	if (!object->elf && object->tried_in != pid && object->has_code &&
	    objects->open_count < MOST_OPEN) {
		object->tried_in = pid;
		object->elf = find_file(object, pid, parent, start, end);
		objects->open_count += object->elf != NULL;
		tc_object_check(object, UINT64_MAX);
	}
	return object->elf && !object->is_stale;
}

static void read_symbols(struct tc_object *object)
{
	const struct tc_debug_search search = { .local_only = true };
	struct tc_error ignored;

	tc_elf_read_symbols(object->elf, object->elf, &ignored);
	if (!tc_elf_section(object->elf, ".symtab") &&
	    (object->debug = tc_find_debug_file(object->elf, &search)))
		tc_elf_read_symbols(object->elf, object->debug, &ignored);
	object->has_symbols = true;
}

const struct tc_symtab_entry *tc_object_symbol_at(struct tc_object *object, uint64_t address)
{
	if (!object->has_symbols)
		read_symbols(object);
	return tc_symtab_at_as_sorted(&object->elf->symbols, address);
}

struct tc_place tc_object_symbol(struct tc_objects *objects, struct tc_object *object, pid_t pid,
				 uint64_t offset)
{
	const struct tc_symtab_entry *symbol;
	uint64_t address;

	if (!object->inode || !tc_object_open(objects, object, pid, 0, 0, 0) ||
	    !tc_elf_offset_to_address(object->elf, offset, &address) ||
	    !(symbol = tc_object_symbol_at(object, address)))
		return (struct tc_place){ 0 };
	return (struct tc_place){ symbol->name, address - symbol->address };
}
