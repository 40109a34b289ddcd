#include "view/index_file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/io.h"

/* A codec's block starts with two sizes. A checksum follows each blob, since saved states are
 * trusted. */
#define BLOCK_HEAD 8

/* Only a folder that nobody else can write to will do. */
static bool find_folder(char folder[static PATH_MAX])
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	struct stat status;

	if (cache && *cache == '/')
		snprintf(folder, PATH_MAX, "%s", cache);
	else if (home && *home == '/')
		snprintf(folder, PATH_MAX, "%s/.cache", home);
	else
		return false;
	mkdir(folder, 0700);
	if (stat(folder, &status) || status.st_uid != geteuid())
		return false;
	strncat(folder, "/trace-cmd-view", PATH_MAX - strlen(folder) - 1);
	mkdir(folder, 0700);
	return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid() && !(status.st_mode & 077);
}

bool tc_identify_file(const char *path, const struct timespec *opened, struct tc_buf *identity)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (opened &&
	    (status.st_ctim.tv_sec != opened->tv_sec ? status.st_ctim.tv_sec > opened->tv_sec
						     : status.st_ctim.tv_nsec > opened->tv_nsec))
		return false;
	tc_buf_printf(identity, "%ju %ju %jd %jd.%ld %jd.%ld\n", (uintmax_t)status.st_dev,
		      (uintmax_t)status.st_ino, (intmax_t)status.st_size,
		      (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
		      (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	return true;
}

/* Saved states are structures as they lie in memory, so they suit only the code that saved them. */
static bool identify_build(struct tc_buf *identity)
{
	Dl_info info;

	return dladdr((const void *)tc_index_file_open, &info) &&
	       tc_identify_file(info.dli_fname, NULL, identity);
}

static void cut_to_folder(char *path)
{
	*strrchr(path, '/') = '\0';
}

static int start_afresh(struct tc_index_file *store, struct tc_error *err)
{
	char folder[PATH_MAX];

	tc_close(&store->fd);
	store->size = 0;
	if (store->path[0]) {
		unlink(store->path);
		cut_to_folder(memcpy(folder, store->path, sizeof(folder)));
	}
	if (store->path[0] || find_folder(folder))
		store->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (store->fd < 0 && (store->fd = memfd_create("index", MFD_CLOEXEC)) < 0)
		return tc_fail_errno(err, "cannot make a file for the index");
	return 0;
}

static bool open_cached(struct tc_index_file *store, struct tc_buf *root)
{
	struct tc_error ignored;
	struct tc_blob blob;
	struct stat status;

	store->fd = open(store->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	if (store->fd < 0 || fstat(store->fd, &status) || status.st_size < (off_t)sizeof(blob))
		return false;
	store->size = (uint64_t)status.st_size;
	futimens(store->fd, NULL);
	return tc_pread_all(store->fd, &blob, sizeof(blob), store->size - sizeof(blob)) ==
		       sizeof(blob) &&
	       tc_index_file_get(store, blob, root, &ignored) == 0;
}

int tc_index_file_open(struct tc_index_file *store, const struct tc_buf *identity,
		       struct tc_buf *root, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf build = { 0 };
	char folder[PATH_MAX];

	*store = (struct tc_index_file){ -1, .codec.compression = TC_COMPRESSION_ZSTD };
	if (identity->size && identify_build(&build) && find_folder(folder)) {
		snprintf(store->path, sizeof(store->path), "%s/%016" PRIx64, folder,
			 tc_hash(tc_hash(0, build.data, build.size), identity->data,
				 identity->size));
		if (open_cached(store, root))
			return 0;
	}
	root->size = 0;
	return start_afresh(store, err);
}

void tc_index_file_close(struct tc_index_file *store)
{
	tc_close(&store->fd);
	tc_codec_free(&store->codec);
}

int tc_index_file_put(struct tc_index_file *store, const struct tc_buf *data, bool compress,
		      struct tc_blob *blob, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf block = { 0 };
	const char *bytes = tc_buf_text(data);
	size_t size = data->size;
	uint32_t sum;

	if (size > INT32_MAX)
		return tc_fail(err, E2BIG, "a part of the index would be over 2 GiB");
	if (compress)
		tc_codec_add_block(&store->codec, bytes, size, &block);
	if (tc_buf_check(data, err) || tc_buf_check(&block, err))
		return -1;
	if (compress) {
		bytes = block.data + BLOCK_HEAD;
		size = block.size - BLOCK_HEAD;
	}
	sum = (uint32_t)crc32(0, (const Bytef *)bytes, (uInt)size);
	if (tc_pwrite_all(store->fd, bytes, size, store->size) ||
	    tc_pwrite_all(store->fd, &sum, sizeof(sum), store->size + size)) {
		tc_error_set_errno(err, "cannot write the index");
		return tc_hint(err, "XDG_CACHE_HOME chooses another folder for it.");
	}
	*blob = (struct tc_blob){ store->size, (uint32_t)(size + sizeof(sum)),
				  compress ? (uint32_t)data->size : 0 };
	store->size += blob->size;
	return 0;
}

int tc_index_file_get(struct tc_index_file *store, struct tc_blob blob, struct tc_buf *out,
		      struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf packed = { 0 };
	struct tc_buf *stored = blob.plain_size ? &packed : out;
	uint32_t sum;

	if (blob.size >= sizeof(sum) && blob.offset <= store->size &&
	    blob.size <= store->size - blob.offset) {
		const size_t size = blob.size - sizeof(sum);

		if (!tc_buf_reserve(stored, blob.size))
			return tc_fail_memory(err);
		if (tc_pread_all(store->fd, stored->data, blob.size, blob.offset) ==
		    (ssize_t)blob.size) {
			memcpy(&sum, stored->data + size, sizeof(sum));
			stored->size = size;
			if (crc32(0, (const Bytef *)stored->data, (uInt)size) == sum)
				return blob.plain_size ? tc_codec_unpack(&store->codec, &packed,
									 blob.plain_size, out, err)
						       : 0;
		}
	}
	if (store->path[0])
		unlink(store->path);
	tc_error_set(err, EIO, "the cached index is damaged");
	return tc_hint(err, "It has been removed: start view again.");
}

static void evict(const char *folder)
{
	DIR *dir = opendir(folder);
	char oldest[NAME_MAX + 1] = "";
	struct stat status;
	size_t count = 0;
	time_t used = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		if (fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode) || strlen(entry->d_name) != 16)
			continue;
		if (!count++ || status.st_mtime < used) {
			used = status.st_mtime;
			snprintf(oldest, sizeof(oldest), "%s", entry->d_name);
		}
	}
	if (count >= TC_CACHED_INDEXES)
		unlinkat(dirfd(dir), oldest, 0);
	if (dir)
		closedir(dir);
}

void tc_index_file_keep(struct tc_index_file *store, const struct tc_buf *root)
{
	char folder[PATH_MAX], self[32];
	struct tc_error ignored;
	struct tc_blob blob;

	if (!store->path[0] || tc_index_file_put(store, root, true, &blob, &ignored) ||
	    tc_pwrite_all(store->fd, &blob, sizeof(blob), store->size))
		return;
	cut_to_folder(memcpy(folder, store->path, sizeof(folder)));
	evict(folder);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", store->fd);
	if (linkat(AT_FDCWD, self, AT_FDCWD, store->path, AT_SYMLINK_FOLLOW))
		store->path[0] = '\0';
}
