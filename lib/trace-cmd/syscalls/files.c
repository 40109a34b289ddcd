#include "syscalls/files.h"

/* These have the same values in every ABI that has a table. */
enum {
	DUPLICATE = 0,
	SET_DESCRIPTOR_FLAGS = 2,
	DUPLICATE_UNTIL_EXEC = 1030,
	KEEP_ON_EXEC = 0x5450,
	CLOSE_ON_EXEC = 0x5451,
	RANGE_UNSHARES = 2,
	RANGE_ON_EXEC = 4,
	IN_PROGRESS = 115,
	MOUNT_NAMESPACE = 0x20000,
	TEMPORARY = 0x400000,
};

/* Only what is followed has paths. */
enum standing {
	FOLLOWED,
	OUT_OF_SIGHT,
	UNPLACED,
	UNSURVEYED,
};

/* What a descriptor without a path waits for. */
enum awaited {
	NOTHING,
	ANSWER_OF_PROC,
	END_OF_DUP,
};

struct descriptor {
	struct tc_label *path;
	uint64_t learned; /* `common->changes` at that time */
	bool close_on_exec, from_proc;
	enum awaited awaited;
};

struct tc_descriptors {
	size_t references;
	uint64_t epoch;
	enum standing standing;
	bool may_be_shared;
	struct tc_map by_fd;
};

struct tc_folder {
	size_t references;
	uint64_t epoch, learned;
	enum standing standing;
	bool may_be_shared, awaits_proc;
	struct tc_label *path;
};

static void set_folder(struct tc_folder *folder, struct tc_label *path)
{
	tc_label_replace(&folder->path, path);
	folder->awaits_proc = false;
}

static void free_descriptor(void *pointer)
{
	struct descriptor *descriptor = pointer;

	tc_label_release(descriptor->path);
	free(descriptor);
}

static void forget_all(struct tc_files *files)
{
	files->common->descriptors -= files->descriptors->by_fd.count;
	tc_map_free(&files->descriptors->by_fd, free_descriptor);
	files->descriptors->epoch = files->common->epoch;
}

/* These two give the current state, made on first use. NULL when memory runs out. */
static struct tc_map *table_of(struct tc_files *files)
{
	if (TC_UNLIKELY(!files->descriptors)) {
		files->descriptors = calloc(1, sizeof(*files->descriptors));
		if (!files->descriptors)
			return NULL;
		files->descriptors->references = 1;
	}
	if (TC_UNLIKELY(files->descriptors->epoch != files->common->epoch))
		forget_all(files);
	return &files->descriptors->by_fd;
}

static struct tc_folder *folder_of(struct tc_files *files)
{
	if (!files->folder) {
		files->folder = calloc(1, sizeof(*files->folder));
		if (!files->folder)
			return NULL;
		files->folder->references = 1;
	}
	if (files->folder->epoch != files->common->epoch ||
	    files->folder->learned < files->common->folder_doubt ||
	    (files->folder->may_be_shared &&
	     files->folder->learned < files->common->shared_folder_doubt))
		set_folder(files->folder, NULL);
	files->folder->epoch = files->common->epoch;
	return files->folder;
}

static void release_descriptors(struct tc_files *files)
{
	if (files->descriptors && !--files->descriptors->references) {
		forget_all(files);
		free(files->descriptors);
	}
	files->descriptors = NULL;
}

static void release_folder(struct tc_files *files)
{
	if (files->folder && !--files->folder->references) {
		tc_label_release(files->folder->path);
		free(files->folder);
	}
	files->folder = NULL;
}

void tc_files_release(struct tc_files *files)
{
	release_descriptors(files);
	release_folder(files);
}

static void set_standing(struct tc_files *files, enum standing standing)
{
	if (table_of(files))
		files->descriptors->standing = standing;
	if (folder_of(files))
		files->folder->standing = standing;
}

void tc_files_unplace(struct tc_files *files)
{
	set_standing(files, UNPLACED);
}

void tc_files_await_survey(struct tc_files *files)
{
	set_standing(files, UNSURVEYED);
}

void tc_files_may_be_shared(struct tc_files *files)
{
	if (table_of(files))
		files->descriptors->may_be_shared = true;
	if (folder_of(files))
		files->folder->may_be_shared = true;
}

static bool join_descriptors(struct tc_files *files, struct tc_files *owner)
{
	const bool leaves_others = files->descriptors && files->descriptors->references > 1;

	if (owner->descriptors->standing != OUT_OF_SIGHT)
		owner->descriptors->standing = FOLLOWED;
	owner->descriptors->may_be_shared = false;
	if (files->descriptors == owner->descriptors)
		return false;
	if (files->descriptors)
		forget_all(owner);
	release_descriptors(files);
	(files->descriptors = owner->descriptors)->references++;
	return leaves_others;
}

static bool join_folder(struct tc_files *files, struct tc_files *owner)
{
	const bool leaves_others = files->folder && files->folder->references > 1;

	if (owner->folder->standing != OUT_OF_SIGHT)
		owner->folder->standing = FOLLOWED;
	owner->folder->may_be_shared = false;
	if (files->folder == owner->folder)
		return false;
	if (files->folder)
		set_folder(owner->folder, NULL);
	release_folder(files);
	(files->folder = owner->folder)->references++;
	return leaves_others;
}

bool tc_files_join(struct tc_files *files, struct tc_files *owner, uint64_t clone_flag)
{
	return clone_flag == TC_CLONE_FILES ? table_of(owner) && join_descriptors(files, owner)
					    : folder_of(owner) && join_folder(files, owner);
}

void tc_files_lose_sight(struct tc_files *files, uint64_t clone_flags)
{
	if (clone_flags & TC_CLONE_FILES && table_of(files)) {
		forget_all(files);
		files->descriptors->standing = OUT_OF_SIGHT;
	}
	if (clone_flags & TC_CLONE_FS && folder_of(files)) {
		set_folder(files->folder, NULL);
		files->folder->standing = OUT_OF_SIGHT;
	}
}

void tc_files_regain_sight(struct tc_files *files)
{
	if (files->descriptors && files->descriptors->standing == OUT_OF_SIGHT)
		release_descriptors(files);
	if (files->folder && files->folder->standing == OUT_OF_SIGHT)
		release_folder(files);
}

/* A path of this number that was learned before then may be out of date. FILES has a table. */
static uint64_t doubt_of(const struct tc_files *files, uint64_t fd)
{
	const size_t index = fd % TC_COUNT(files->common->doubts);

	return TC_MAX(files->common->doubts[index],
		      files->descriptors->may_be_shared ? files->common->shared_doubts[index] : 0);
}

static struct descriptor *find(struct tc_files *files, int fd)
{
	const struct tc_map *table = table_of(files);
	struct descriptor *descriptor = table ? tc_map_get(table, (uint32_t)fd) : NULL;

	return descriptor && descriptor->learned > doubt_of(files, (uint32_t)fd) ? descriptor
										 : NULL;
}

static bool is_unplaced(const struct tc_files *files, enum standing standing)
{
	return standing == UNPLACED || (standing == UNSURVEYED && !files->common->surveying);
}

static void raise_doubt(struct tc_files *files, int fd)
{
	struct tc_files_common *common = files->common;
	const size_t index = (uint32_t)fd % TC_COUNT(common->doubts);

	if (fd == TC_AT_FDCWD && folder_of(files)) {
		if (is_unplaced(files, files->folder->standing))
			common->folder_doubt = ++common->changes;
		else if (files->folder->may_be_shared)
			common->shared_folder_doubt = ++common->changes;
	} else if (fd >= 0 && table_of(files)) {
		if (is_unplaced(files, files->descriptors->standing))
			common->doubts[index] = ++common->changes;
		else if (files->descriptors->may_be_shared)
			common->shared_doubts[index] = ++common->changes;
	}
}

static struct tc_label *path_of(struct tc_files *files, int fd)
{
	const struct descriptor *descriptor;

	if (fd == TC_AT_FDCWD)
		return folder_of(files) ? files->folder->path : NULL;
	descriptor = find(files, fd);
	return descriptor ? descriptor->path : NULL;
}

/* Lends a blank descriptor in FD's place, or NULL if none can be kept. */
static struct descriptor *renew(struct tc_files *files, int fd)
{
	struct tc_map *table = table_of(files);
	struct descriptor *descriptor = table ? tc_map_get(table, (uint32_t)fd) : NULL;

	if (descriptor)
		tc_label_release(descriptor->path);
	else if (table && fd >= 0 && files->descriptors->standing == FOLLOWED &&
		 files->common->descriptors < TC_MAX_TRACKED_DESCRIPTORS &&
		 (descriptor = tc_map_obtain(table, (uint32_t)fd, sizeof(*descriptor))))
		files->common->descriptors++;
	if (descriptor)
		*descriptor = (struct descriptor){ .learned = ++files->common->changes };
	return descriptor;
}

static void await(struct tc_files *files, int fd, enum awaited awaited)
{
	struct descriptor *descriptor = renew(files, fd);

	if (descriptor)
		descriptor->awaited = awaited;
}

void tc_files_set(struct tc_files *files, int fd, struct tc_label *path, bool close_on_exec)
{
	struct tc_map *table = table_of(files);
	struct descriptor *descriptor = table ? tc_map_remove(table, (uint32_t)fd) : NULL;

	raise_doubt(files, fd);
	if (descriptor) {
		free_descriptor(descriptor);
		files->common->descriptors--;
	}
	if (fd == TC_AT_FDCWD && folder_of(files) && files->folder->standing == FOLLOWED) {
		set_folder(files->folder, path);
		files->folder->learned = ++files->common->changes;
	} else if (path && (descriptor = renew(files, fd))) {
		descriptor->path = path;
		descriptor->close_on_exec = close_on_exec;
	} else {
		tc_label_release(path);
	}
}

void tc_files_look_up(struct tc_files *files, int fd)
{
	const struct descriptor *descriptor = find(files, fd);

	if (fd != TC_AT_FDCWD) {
		if (!descriptor || (!descriptor->path && descriptor->awaited != END_OF_DUP))
			await(files, fd, ANSWER_OF_PROC);
	} else if (folder_of(files) && !files->folder->path) {
		files->folder->awaits_proc = true;
		files->folder->learned = ++files->common->changes;
	}
}

bool tc_files_suggest(struct tc_files *files, int fd, struct tc_label *path, bool close_on_exec)
{
	struct descriptor *descriptor = find(files, fd);

	if (fd == TC_AT_FDCWD ? !folder_of(files) || !files->folder->awaits_proc
			      : !descriptor || descriptor->awaited != ANSWER_OF_PROC) {
		tc_label_release(path);
		return false;
	}
	tc_files_set(files, fd, path, close_on_exec);
	descriptor = find(files, fd);
	if (descriptor)
		descriptor->from_proc = true;
	return path_of(files, fd);
}

/* Lends the working folder, unless it was learned during the call, which may have used another. */
static struct tc_label *settled_folder(struct tc_files *files)
{
	return folder_of(files) && files->folder->learned <= files->settled ? files->folder->path
									    : NULL;
}

struct range {
	uint32_t first, last;
	bool only_marked; /* only those that close on exec */
};

static const struct range nothing = { 1, 0 };

static bool covers(const struct range *range, const struct tc_map_slot *slot)
{
	const struct descriptor *descriptor = slot->value;

	return descriptor && slot->key >= range->first && slot->key <= range->last &&
	       (descriptor->close_on_exec || !range->only_marked);
}

static void copy_descriptors(struct tc_files *to, struct tc_files *from, const struct range *except)
{
	const struct tc_map *table = table_of(from);

	for (size_t i = 0; table && i < table->capacity; i++) {
		const struct descriptor *descriptor = table->slots[i].value;

		if (descriptor && descriptor->learned <= from->settled &&
		    descriptor->learned > doubt_of(from, table->slots[i].key) &&
		    !covers(except, &table->slots[i]))
			tc_files_set(to, (int)table->slots[i].key, tc_label_share(descriptor->path),
				     descriptor->close_on_exec);
	}
}

static void inherit(struct tc_files *child, struct tc_files *parent, uint64_t shared,
		    const struct range *except)
{
	struct tc_files made = { .common = parent->common };

	if (!(shared & TC_CLONE_FILES))
		copy_descriptors(&made, parent, except);
	else if (table_of(parent))
		(made.descriptors = parent->descriptors)->references++;
	if (!(shared & TC_CLONE_FS))
		tc_files_set(&made, TC_AT_FDCWD, tc_label_share(settled_folder(parent)), false);
	else if (folder_of(parent))
		(made.folder = parent->folder)->references++;
	tc_files_release(child);
	*child = made;
}

void tc_files_inherit(struct tc_files *child, struct tc_files *parent, uint64_t clone_flags)
{
	inherit(child, parent, clone_flags, &nothing);
}

/* The kernel copies the table only when the other threads are gone. */
void tc_files_exec(struct tc_files *files)
{
	files->settled = files->common->changes;
	inherit(files, files, TC_CLONE_FS, &(struct range){ 0, UINT32_MAX, true });
}

/* An answer of /proc that is still to come may have the old flag. */
static void set_flag(struct descriptor *descriptor, bool close_on_exec)
{
	descriptor->close_on_exec = close_on_exec;
	if (descriptor->awaited == ANSWER_OF_PROC)
		descriptor->awaited = NOTHING;
}

static void close_range_of(struct tc_files *files, const struct tc_call *call)
{
	const struct range range = { (uint32_t)call->values[0], (uint32_t)call->values[1] };
	struct tc_map *table;

	if (call->values[2] & RANGE_UNSHARES)
		tc_files_inherit(files, files, TC_CLONE_FS);
	for (size_t i = 0; i < TC_COUNT(files->common->doubts) && range.first + i <= range.last;
	     i++)
		raise_doubt(files, (int)((range.first + i) & INT32_MAX));
	table = table_of(files);
	for (size_t i = 0; table && i < table->capacity; i++) {
		if (!(call->values[2] & RANGE_ON_EXEC)) {
			/* A removal may move another entry into this slot. */
			while (covers(&range, &table->slots[i]))
				tc_files_set(files, (int)table->slots[i].key, NULL, false);
		} else if (covers(&range, &table->slots[i])) {
			set_flag(table->slots[i].value, true);
		}
	}
}

static void mark(struct tc_files *files, uint64_t fd, bool close_on_exec)
{
	struct descriptor *descriptor = find(files, (int)fd);

	if (descriptor)
		set_flag(descriptor, close_on_exec);
}

static bool asks_close_on_exec(const struct tc_call *call)
{
	for (size_t i = 0; i < call->count; i++) {
		const struct tc_constants *set =
			tc_argument_constants(call, &call->signature->arguments[i]);

		if (set && (call->values[i] & set->close_on_exec))
			return true;
	}
	/* The flags of openat2 lie in memory, out of sight. */
	return call->signature->until_exec || call->id == TC_CALL_openat2 ||
	       call->id == TC_CALL_open_tree;
}

/* Gives the caller the whole path that the call names, or that its descriptor has. */
static struct tc_label *named_path(struct tc_files *files, const struct tc_call *call)
{
	const int path = tc_call_find(call, TC_ARGUMENT_PATH);
	const int folder = tc_call_find(call, TC_ARGUMENT_DIR);

	if (path < 0)
		return tc_label_share(call->labels[0]);
	return tc_label_resolve(folder < 0 ? settled_folder(files) : call->labels[folder],
				call->labels[path]);
}

/* With O_TMPFILE the path is only that of a folder. */
static struct tc_label *opened_path(struct tc_files *files, const struct tc_call *call)
{
	const int flags = tc_call_find(call, TC_ARGUMENT_OPEN_FLAGS);
	struct tc_label *path = named_path(files, call);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (path && flags >= 0 && call->values[flags] & TEMPORARY) {
		tc_buf_printf(&text, "tmpfile in %s", path->text);
		tc_label_replace(&path, tc_label_of_escaped(&text));
	}
	return path;
}

static void make(struct tc_files *files, const struct tc_call *call, int fd)
{
	const char *kind = call->signature->makes;
	const bool pair = tc_call_find(call, TC_ARGUMENT_NEW_PAIR) >= 0;

	for (size_t i = 0; i < (pair ? call->new_fd_count : 1); i++)
		tc_files_set(files, pair ? call->new_fds[i] : fd, tc_label_new(kind, strlen(kind)),
			     asks_close_on_exec(call));
}

static void control(struct tc_files *files, const struct tc_call *call, int result)
{
	const uint32_t command = (uint32_t)call->values[1];

	if (command == DUPLICATE || command == DUPLICATE_UNTIL_EXEC)
		tc_files_set(files, result, tc_label_share(call->labels[0]),
			     command == DUPLICATE_UNTIL_EXEC);
	else if (command == SET_DESCRIPTOR_FLAGS)
		mark(files, call->values[0], call->values[2] & 1);
}

static void name_socket(struct tc_files *files, const struct tc_call *call, int fd)
{
	struct descriptor *descriptor = find(files, fd);
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_label *label;

	if (!descriptor || !descriptor->path || !call->labels[1])
		return;
	tc_buf_printf(&text, "socket %s %s",
		      call->id == TC_CALL_bind	    ? "at"
		      : call->id == TC_CALL_connect ? "to"
						    : "from",
		      call->labels[1]->text);
	label = tc_label_of_escaped(&text);
	if (label)
		tc_label_replace(&descriptor->path, label);
}

/* /proc may have been read after the entry, and yet before the kernel got to the descriptor. */
static void finish_close(struct tc_files *files, int fd)
{
	const struct descriptor *descriptor = find(files, fd);

	if (descriptor && (descriptor->from_proc || descriptor->awaited == ANSWER_OF_PROC))
		tc_files_set(files, fd, NULL, false);
}

/* The number that a dup2 or dup3 gives a new meaning, or -1. */
static int replaced_by(const struct tc_call *call)
{
	return (call->id == TC_CALL_dup2 || call->id == TC_CALL_dup3) &&
			       (int)call->values[1] != (int)call->values[0]
		       ? TC_MAX((int)call->values[1], -1)
		       : -1;
}

/* If the entry is not remembered, /proc may have told the old path, and a child have taken it. */
void tc_files_end_dup(struct tc_files *files, int fd)
{
	const struct descriptor *descriptor = find(files, fd);
	struct tc_files_common *common = files->common;

	if (descriptor && descriptor->from_proc)
		common->doubts[(uint32_t)fd % TC_COUNT(common->doubts)] = ++common->changes;
	tc_files_set(files, fd, NULL, false);
}

void tc_files_enter(struct tc_files *files, struct tc_call *call)
{
	const int replaced = replaced_by(call);

	files->settled = files->common->changes;
	for (size_t i = 0; i < call->count; i++) {
		const struct tc_argument *argument = tc_call_argument(call, i);
		const int fd = (int)call->values[i];

		if (argument && ((argument->kind == TC_ARGUMENT_FD && fd >= 0) ||
				 argument->kind == TC_ARGUMENT_DIR))
			call->labels[i] = tc_label_share(path_of(files, fd));
	}
	/* The number is free at once: another thread may have it before close returns. */
	if (call->signature->effect == TC_EFFECT_CLOSES && (int)call->values[0] >= 0)
		tc_files_set(files, (int)call->values[0], NULL, false);
	/* Likewise, another thread may use the new file, or fork with it, before dup2 returns. */
	if (replaced >= 0) {
		raise_doubt(files, replaced);
		await(files, replaced, END_OF_DUP);
	}
}

void tc_files_exit(struct tc_files *files, const struct tc_call *call, int64_t result)
{
	const enum tc_effect effect = call->signature->effect;
	const uint32_t request = (uint32_t)call->values[1];
	const int replaced = replaced_by(call);

	if (replaced >= 0)
		tc_files_end_dup(files, replaced);
	if (result < 0 && !(effect == TC_EFFECT_ADDRESSES && result == -IN_PROGRESS))
		return;
	switch (effect) {
	case TC_EFFECT_OPENS:
		tc_files_set(files, (int)(result & INT32_MAX), opened_path(files, call),
			     asks_close_on_exec(call));
		break;
	case TC_EFFECT_MAKES:
		make(files, call, (int)(result & INT32_MAX));
		if (tc_call_find(call, TC_ARGUMENT_PEER) >= 0)
			name_socket(files, call, (int)(result & INT32_MAX));
		break;
	case TC_EFFECT_DUPLICATES:
		if (result != (int)call->values[0])
			tc_files_set(files, (int)(result & INT32_MAX),
				     tc_label_share(call->labels[0]), asks_close_on_exec(call));
		break;
	case TC_EFFECT_CLOSES:
		finish_close(files, (int)call->values[0]);
		break;
	case TC_EFFECT_CLOSES_RANGE:
		close_range_of(files, call);
		break;
	case TC_EFFECT_CONTROLS:
		control(files, call, (int)(result & INT32_MAX));
		break;
	case TC_EFFECT_CONTROLS_DEVICE:
		if (request == CLOSE_ON_EXEC || request == KEEP_ON_EXEC)
			mark(files, call->values[0], request == CLOSE_ON_EXEC);
		break;
	case TC_EFFECT_ADDRESSES:
		name_socket(files, call, (int)call->values[0]);
		break;
	case TC_EFFECT_CHANGES_FOLDER:
		tc_files_set(files, TC_AT_FDCWD, named_path(files, call), false);
		break;
	case TC_EFFECT_ENTERS_NAMESPACE:
		if (!request || request & MOUNT_NAMESPACE)
			tc_files_set(files, TC_AT_FDCWD, NULL, false);
		break;
	case TC_EFFECT_UNSHARES:
		tc_files_inherit(files, files, ~call->values[0]);
		break;
	default:
		break;
	}
}
