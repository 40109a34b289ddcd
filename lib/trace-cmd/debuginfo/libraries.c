#include "debuginfo/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/text.h"

struct library {
	const char *file;
	const char *purpose;
	const char *package;
	const char *build_package;
	const char *const *functions; /* ended by NULL; NULL if the build left the library out */
	void *table;		      /* a pointer for each of them */
};

#define NAME(prefix, name) #prefix #name,
#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)
#define TABLE(list, object) (const char *const[]){ list(NAME) NULL }, &(object)

#if TC_HAVE_LIBDW
struct tc_libelf tc_libelf;
struct tc_libdw tc_dw;
#define LIBELF_TABLE TABLE(TC_LIBELF_FUNCTIONS, tc_libelf)
#define LIBDW_TABLE TABLE(TC_LIBDW_FUNCTIONS, tc_dw)
#else
#define LIBELF_TABLE NULL
#define LIBDW_TABLE NULL
#endif

#if TC_HAVE_LIBBPF
struct tc_libbpf tc_libbpf;
#define LIBBPF_TABLE TABLE(TC_LIBBPF_FUNCTIONS, tc_libbpf)
#else
#define LIBBPF_TABLE NULL
#endif

#if TC_HAVE_DEBUGINFOD
struct tc_debuginfod tc_debuginfod;
#define DEBUGINFOD_TABLE TABLE(TC_DEBUGINFOD_FUNCTIONS, tc_debuginfod)
#else
#define DEBUGINFOD_TABLE NULL
#endif

#if TC_HAVE_CAPSTONE
struct tc_capstone tc_capstone;
#define CAPSTONE_TABLE TABLE(TC_CAPSTONE_FUNCTIONS, tc_capstone)
#else
#define CAPSTONE_TABLE NULL
#endif

#if TC_HAVE_LIBARCHIVE
struct tc_libarchive tc_libarchive;
#define LIBARCHIVE_TABLE TABLE(TC_LIBARCHIVE_FUNCTIONS, tc_libarchive)
#else
#define LIBARCHIVE_TABLE NULL
#endif

#if TC_HAVE_MICROHTTPD
struct tc_microhttpd tc_mhd;
#define MICROHTTPD_TABLE TABLE(TC_MICROHTTPD_FUNCTIONS, tc_mhd)
#else
#define MICROHTTPD_TABLE NULL
#endif

static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);

static const struct library libelf = { "libelf.so.1", "reading ELF files", "libelf1", "libdw-dev",
				       LIBELF_TABLE };
static const struct library libdw = { "libdw.so.1", "reading DWARF", "libdw1", "libdw-dev",
				      LIBDW_TABLE };
static const struct library libbpf = { "libbpf.so.1", "reading BTF", "libbpf1", "libbpf-dev",
				       LIBBPF_TABLE };
static const struct library debuginfod = { "libdebuginfod.so.1", "asking a debuginfod server",
					   "libdebuginfod1", "libdebuginfod-dev",
					   DEBUGINFOD_TABLE };
static const struct library capstone = { "libcapstone.so." NUMBER(CS_API_MAJOR),
					 "reading machine code", "libcapstone" NUMBER(CS_API_MAJOR),
					 "libcapstone-dev", CAPSTONE_TABLE };
static const struct library libarchive = { "libarchive.so.13", "reading packed files",
					   "libarchive13", "libarchive-dev", LIBARCHIVE_TABLE };
static const struct library microhttpd = { "libmicrohttpd.so.12", "serving the viewer",
					   "libmicrohttpd12", "libmicrohttpd-dev",
					   MICROHTTPD_TABLE };
static const struct library cxx_runtime = {
	"libstdc++.so.6",
	"reading C++ names",
	"libstdc++6",
	NULL,
	(const char *const[]){ "__cxa_demangle", NULL },
	&cxa_demangle,
};

static int fill_table(const struct library *library, struct tc_error *err)
{
	void *handle, **slots = library->table;
	size_t count = 0;

	if (slots[0])
		return 0;
	while (library->functions[count])
		count++;
	/* Backwards, so that the first slot is set only once all are. */
	handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
	while (handle && count-- && (slots[count] = dlsym(handle, library->functions[count])))
		;
	if (slots[0])
		return 0;
	tc_error_set(err, ENOPKG, "%s needs %s: %s", library->purpose, library->file, dlerror());
	return tc_hint(err, "Install the package %s.", library->package);
}

static int load(const struct library *library, struct tc_error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int result;

	if (!library->functions) {
		tc_error_set(err, ENOPKG, "%s was left out of this build", library->purpose);
		return tc_hint(err, "Install the package %s and build trace-cmd again.",
			       library->build_package);
	}
	pthread_mutex_lock(&lock);
	result = fill_table(library, err);
	pthread_mutex_unlock(&lock);
	return result;
}

int tc_load_libelf(struct tc_error *err)
{
	return load(&libelf, err);
}

int tc_load_libdw(struct tc_error *err)
{
	return load(&libdw, err);
}

int tc_load_libbpf(struct tc_error *err)
{
	return load(&libbpf, err);
}

int tc_load_debuginfod(struct tc_error *err)
{
	return load(&debuginfod, err);
}

int tc_load_capstone(struct tc_error *err)
{
	return load(&capstone, err);
}

int tc_load_libarchive(struct tc_error *err)
{
	return load(&libarchive, err);
}

int tc_load_microhttpd(struct tc_error *err)
{
	return load(&microhttpd, err);
}

char *tc_demangle(const char *name)
{
	struct tc_error ignored;
	int status;

	if (!tc_starts_with(name, "_Z") || load(&cxx_runtime, &ignored))
		return NULL;
	return cxa_demangle(name, NULL, NULL, &status);
}
