#include "proc/roster.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/io.h"

#define PID_LIMIT (1U << 22) /* the kernel's */
/* An event that waits in the kernel for so many changes goes by the oldest that is left. */
#define KEPT_CHANGES (1U << 18)
#define BUSY_SLOTS 256
#define KEEPER_CHECK_NS (100 * TC_NS_PER_MS)

/* A state is 0 or the number of the change that led to it, doubled, plus 1 for a member. */
struct change {
	_Atomic uint64_t time;
	_Atomic uint32_t state, before;
};

/* It lies in shared memory, of which only the pages that are touched take room. */
struct tc_roster {
	pid_t keeper;
	int question_fd;
	_Atomic bool sifts, closed;
	_Atomic uint32_t asked, answered;
	_Atomic uint64_t settled;
	uint32_t count;
	_Atomic pid_t busy[BUSY_SLOTS];
	struct change changes[KEPT_CHANGES];
	_Atomic uint32_t states[PID_LIMIT];
};

struct tc_roster *tc_roster_new(struct tc_error *err)
{
	struct tc_roster *roster = mmap(NULL, sizeof(*roster), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (roster != MAP_FAILED) {
		roster->keeper = getpid();
		roster->question_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (roster->question_fd >= 0)
			return roster;
	}
	tc_error_set_errno(err, "cannot make the list of the traced tasks");
	tc_roster_free(roster == MAP_FAILED ? NULL : roster);
	return NULL;
}

void tc_roster_free(struct tc_roster *roster)
{
	if (!roster)
		return;
	tc_close(&roster->question_fd);
	munmap(roster, sizeof(*roster));
}

bool tc_roster_sifts(const struct tc_roster *roster)
{
	return roster && roster->sifts;
}

static void await_round(struct tc_roster *roster)
{
	const struct timespec limit = { .tv_nsec = KEEPER_CHECK_NS };
	const uint32_t question = ++roster->asked;
	uint32_t answered;

	eventfd_write(roster->question_fd, 1);
	while ((int32_t)((answered = roster->answered) - question) < 0 && !roster->closed &&
	       (getpid() == roster->keeper || getppid() == roster->keeper))
		syscall(SYS_futex, &roster->answered, FUTEX_WAIT, answered, &limit, NULL, 0);
}

bool tc_roster_has(struct tc_roster *roster, bool *fresh, pid_t tid, uint64_t time)
{
	uint32_t state;

	if ((uint32_t)tid >= PID_LIMIT)
		return false;
	if (!*fresh && time >= roster->settled) {
		await_round(roster);
		*fresh = true;
	}
	for (state = roster->states[tid]; state;) {
		const struct change *change = &roster->changes[state / 2 % KEPT_CHANGES];
		const uint32_t before = change->before;

		if (change->time <= time || change->state != state)
			break;
		state = before;
	}
	return state & 1;
}

bool tc_roster_set(struct tc_roster *roster, pid_t tid, bool is_member, uint64_t time)
{
	struct change *change;

	if ((uint32_t)tid >= PID_LIMIT || (roster->states[tid] & 1) == is_member)
		return false;
	change = &roster->changes[++roster->count % KEPT_CHANGES];
	/* First, so that a reader of the change that had this place sees that it is gone. */
	change->state = roster->count * 2 + is_member;
	change->time = time;
	change->before = roster->states[tid];
	roster->states[tid] = change->state;
	return true;
}

void tc_roster_report_busy(struct tc_roster *roster, pid_t tid)
{
	roster->busy[(uint32_t)tid % BUSY_SLOTS] = tid;
}

int tc_roster_take_busy(struct tc_roster *roster, struct tc_pids *tasks, struct tc_error *err)
{
	bool fresh = false;

	for (size_t i = 0; i < BUSY_SLOTS; i++) {
		const pid_t tid = roster->busy[i] ? atomic_exchange(&roster->busy[i], 0) : 0;

		if (tid && !tc_roster_has(roster, &fresh, tid, UINT64_MAX) &&
		    tc_pids_add(tasks, tid, err))
			return -1;
	}
	return 0;
}

void tc_roster_open(struct tc_roster *roster)
{
	roster->sifts = true;
}

void tc_roster_close(struct tc_roster *roster)
{
	roster->closed = true;
	tc_roster_end_round(roster, roster->asked, UINT64_MAX);
}

int tc_roster_fd(const struct tc_roster *roster)
{
	return roster->question_fd;
}

uint32_t tc_roster_begin_round(struct tc_roster *roster)
{
	eventfd_t questions;

	eventfd_read(roster->question_fd, &questions);
	return roster->asked;
}

void tc_roster_end_round(struct tc_roster *roster, uint32_t round, uint64_t settled)
{
	roster->settled = settled;
	roster->answered = round;
	syscall(SYS_futex, &roster->answered, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
