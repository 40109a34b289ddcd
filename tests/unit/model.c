/* Properties of the model, on simulated machines whose truth is known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "analysis/delays.h"
#include "analysis/flame.h"
#include "analysis/profile.h"
#include "analysis/summary.h"
#include "render/wakeups.h"
#include "support/machine_simulator.h"

#define SEEDS 12

enum subject {
	RUN,
	WAIT,
	INTERRUPT,
	CALL,
	SYSCALL,
	VCPU,
	VCPU_EXIT
};

/* An interval as plain numbers, without padding. */
struct told {
	uint64_t subject, task, pid, cpu, state, start, end, whole, by, name;
	uint64_t selected, from, to;
};

struct pass {
	int fd;
	struct tc_stream *stream;
	struct tc_selection *selection;
	struct tc_model *model;
	TC_ARRAY(struct told) told;
};

static void keep(struct pass *pass, enum subject subject, const struct tc_interval *is,
		 uint64_t state, uint64_t by)
{
	const struct tc_task *task = is->task;
	struct told *told = TC_PUSH(&pass->told);

	assert_non_null(told);
	assert_true(is->start <= is->end);
	*told = (struct told){ subject,
			       task ? task->id : 0,
			       task ? (uint64_t)task->pid : 0,
			       is->cpu,
			       state,
			       is->start,
			       is->end,
			       is->whole,
			       by,
			       task && task->pid && task->name->now
				       ? strtoull(task->name->now->name + 1, NULL, 10)
				       : 0,
			       is->selected,
			       is->from,
			       is->to };
}

static void on_run(void *pass, const struct tc_interval *run)
{
	keep(pass, RUN, run, run->task ? TC_STATE_RUNNING : TC_STATE_UNKNOWN, 0);
}

static void on_wait(void *pass, const struct tc_wait *wait)
{
	keep(pass, WAIT, &wait->is, wait->state, wait->woken);
}

static void on_interrupt(void *pass, const struct tc_interrupt *interrupt)
{
	assert_string_equal(interrupt->open->name, "irq 7 disk");
	keep(pass, INTERRUPT, &interrupt->is, 0, 0);
}

static void on_call(void *pass, const struct tc_function_call *call)
{
	keep(pass, CALL, &call->is, call->frame->function, call->self_time);
}

static void on_syscall(void *pass, const struct tc_syscall *syscall)
{
	keep(pass, SYSCALL, &syscall->is, 0, 0);
}

static void on_vcpu(void *pass, const struct tc_vcpu_interval *interval)
{
	keep(pass, VCPU, &interval->is, interval->state,
	     interval->by.id ? (uint64_t)interval->by.pid + 1 : 0);
}

static void on_vcpu_exit(void *pass, const struct tc_vcpu_exit *exit)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < TC_VCPU_STATES; i++)
		sum += exit->times[i];
	assert_int_equal(sum, tc_interval_length(&exit->is));
	keep(pass, VCPU_EXIT, &exit->is, 0, exit->times[TC_VCPU_STOLEN]);
}

static void open_pass(struct pass *pass, const struct simulation *truth, struct simulated_loss loss,
		      const struct tc_criteria *criteria)
{
	const struct tc_observer observer = { pass,	  NULL,		on_run,
					      on_wait,	  on_interrupt, on_call,
					      on_syscall, on_vcpu,	on_vcpu_exit };
	struct trace_builder *trace = simulation_trace(truth, loss);
	struct tc_error err;
	char path[32];

	*pass = (struct pass){ memfd_create("trace", MFD_CLOEXEC), tc_stream_new(NULL, &err) };
	trace_write_fd(trace, pass->fd, (struct tc_file_format){ .version = 7 });
	trace_free(trace);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pass->fd);
	assert_non_null(tc_stream_add_file(pass->stream, path, NULL, &err));
	if (criteria)
		assert_non_null(pass->selection = tc_selection_new(pass->stream, criteria, &err));
	assert_non_null(pass->model = tc_model_new(pass->stream, pass->selection, &err));
	assert_int_equal(tc_model_observe(pass->model, &observer, &err), 0);
}

static void run_pass(struct pass *pass, const struct simulation *truth, struct simulated_loss loss,
		     const struct tc_criteria *criteria)
{
	struct tc_error err;

	open_pass(pass, truth, loss, criteria);
	assert_int_equal(tc_model_run(pass->model, &err), 0);
}

static void close_pass(struct pass *pass)
{
	tc_model_free(pass->model);
	tc_selection_free(pass->selection);
	tc_stream_free(pass->stream);
	free(pass->told.items);
	close(pass->fd);
}

/* All that it claims to know is so. Gives how much of it is known. */
static uint64_t check_claim(const struct simulation *truth, const struct told *told)
{
	const uint64_t first = told->start - SIMULATED_START, last = told->end - SIMULATED_START;

	if (told->subject == SYSCALL && told->whole) {
		assert_int_equal(truth->in_syscall[told->pid][first], told->start);
		assert_int_equal(truth->in_syscall[told->pid][last - 1], told->start);
	}
	if (told->subject == WAIT && !told->pid)
		return 0;
	for (uint64_t tick = first; told->state && tick < last; tick++) {
		if (told->subject == RUN)
			assert_int_equal(truth->occupant[told->cpu][tick], told->pid);
		else if (told->subject == WAIT)
			assert_int_equal(truth->state[told->pid][tick], told->state);
		else if (told->subject == VCPU)
			assert_int_equal(truth->vcpu[tick], told->state);
		if (told->subject == VCPU && told->by)
			assert_int_equal(truth->occupant[told->cpu][tick], told->by - 1);
	}
	return told->subject <= WAIT && told->state ? last - first : 0;
}

/* Each task's runs and waits follow one another, and so do each CPU's runs. */
static uint64_t check_pass(const struct simulation *truth, const struct pass *pass)
{
	const struct tc_machine *machine = tc_model_machine(pass->model, 0);
	uint64_t cpu_ends[SIMULATED_CPUS], task_ends[SIMULATED_TICKS] = { 0 }, known = 0;

	for (size_t cpu = 0; cpu < SIMULATED_CPUS; cpu++)
		cpu_ends[cpu] = machine->start;
	for (const struct told *told = pass->told.items; told < pass->told.items + pass->told.count;
	     told++) {
		known += check_claim(truth, told);
		if (told->subject == RUN) {
			assert_int_equal(told->start, cpu_ends[told->cpu]);
			cpu_ends[told->cpu] = told->end;
		}
		if (told->subject <= WAIT && told->task) {
			if (task_ends[told->task])
				assert_int_equal(told->start, task_ends[told->task]);
			task_ends[told->task] = told->end;
		}
	}
	for (size_t cpu = 0; cpu < SIMULATED_CPUS; cpu++)
		assert_int_equal(cpu_ends[cpu], machine->now);
	assert_false(machine->lacks_switches);
	return known;
}

/* What a trace without loss can tell: every CPU's time, and each task's from its first event. */
static uint64_t knowable(const struct simulation *truth, const struct tc_machine *machine)
{
	const uint64_t first = machine->start - SIMULATED_START,
		       last = machine->now - SIMULATED_START;
	uint64_t time = SIMULATED_CPUS * (last - first);

	for (int pid = 1; pid < SIMULATED_PIDS; pid++) {
		bool seen = truth->state[pid][first - 1] != TC_STATE_SLEEPING;

		for (uint64_t tick = first; tick < last; tick++) {
			const enum tc_state state = truth->state[pid][tick];

			seen |= state != TC_STATE_SLEEPING;
			time += seen && state != TC_STATE_RUNNING && state != TC_STATE_DEAD;
		}
	}
	return time;
}

static void states_are_true_and_add_up_to_each_life(TC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct simulation *truth = simulate(seed);
		uint64_t counts[VCPU_EXIT + 1] = { 0 };
		struct pass pass;

		run_pass(&pass, truth, (struct simulated_loss){ 0 }, NULL);
		assert_int_equal(check_pass(truth, &pass),
				 knowable(truth, tc_model_machine(pass.model, 0)));
		for (size_t i = 0; i < pass.told.count; i++)
			counts[pass.told.items[i].subject] += pass.told.items[i].whole;
		for (size_t i = 0; i < TC_COUNT(counts); i++)
			assert_true(counts[i] > 0);
		close_pass(&pass);
		simulation_free(truth);
	}
}

static void removing_any_page_only_makes_time_unknown(TC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= 2; seed++) {
		struct simulation *truth = simulate(seed);
		struct simulated_loss pages[SIMULATED_CPUS] = { 0 };
		uint64_t whole, removed = 0;
		struct pass intact, cut;

		run_pass(&intact, truth, (struct simulated_loss){ 0 }, NULL);
		whole = check_pass(truth, &intact);
		tc_stream_seek(intact.stream, 0);
		for (const struct tc_event *event; (event = tc_stream_next(intact.stream));) {
			struct simulated_loss *page = &pages[event->cpu];

			if (event->starts_page && page->from) {
				run_pass(&cut, truth, *page, NULL);
				assert_in_range(check_pass(truth, &cut), whole / 2, whole - 1);
				close_pass(&cut);
				removed++;
			}
			*page = (struct simulated_loss){ event->cpu,
							 event->starts_page ? event->time
									    : page->from,
							 event->time };
		}
		assert_true(removed > 100);
		close_pass(&intact);
		simulation_free(truth);
	}
}

static bool holds(const struct pass *pass, const struct told *wanted)
{
	for (size_t i = 0; i < pass->told.count; i++)
		if (memcmp(&pass->told.items[i], wanted, offsetof(struct told, selected)) == 0)
			return true;
	return false;
}

static uint64_t true_run_time(const struct simulation *truth, const struct tc_criteria *criteria,
			      const struct tc_machine *machine)
{
	uint64_t time = 0;

	for (uint32_t cpu = 0; cpu < SIMULATED_CPUS; cpu++)
		for (uint64_t now = criteria->has_from ? criteria->from : machine->start;
		     now < (criteria->has_to ? criteria->to : machine->now); now++)
			time += tc_criteria_want_cpu(criteria, cpu) &&
				tc_criteria_want_task(criteria,
						      truth->occupant[cpu][now - SIMULATED_START],
						      NULL);
	return time;
}

static void a_selection_gives_a_subset(TC_UNUSED void **state)
{
	struct tc_filter_text filter = { "sched_waking,sys_enter", .trace = TC_EVERY_TRACE };
	struct tc_cpu_range cpu = { 1, 1 };
	int32_t pid = 3;
	const struct tc_criteria choices[] = {
		{ .cpus = { &cpu, 1 } },
		{ .pids = { &pid, 1 } },
		{ .filters = { &filter, 1 } },
		{ .no_hard_interrupts = true },
		{ .has_from = true,
		  .has_to = true,
		  .from = SIMULATED_START + 2000,
		  .to = SIMULATED_START + 2500 },
		{ .cpus = { &cpu, 1 },
		  .pids = { &pid, 1 },
		  .has_from = true,
		  .from = SIMULATED_START + 99 },
	};

	for (unsigned seed = 1; seed <= SEEDS / 3; seed++) {
		struct simulation *truth = simulate(seed);
		struct pass all, some;

		run_pass(&all, truth, (struct simulated_loss){ 0 }, NULL);
		for (size_t i = 0; i < TC_COUNT(choices); i++) {
			uint64_t selected = 0, run_time = 0;

			run_pass(&some, truth, (struct simulated_loss){ 0 }, &choices[i]);
			for (const struct told *told = some.told.items;
			     told < some.told.items + some.told.count; told++) {
				assert_true(!told->selected || !told->whole || holds(&all, told));
				selected += told->selected;
				run_time += told->subject == RUN ? told->to - told->from : 0;
			}
			assert_in_range(selected, 1, all.told.count - 1);
			assert_int_equal(run_time, true_run_time(truth, &choices[i],
								 tc_model_machine(all.model, 0)));
			close_pass(&some);
		}
		close_pass(&all);
		simulation_free(truth);
	}
}

static void a_restored_model_goes_on_as_an_unbroken_one(TC_UNUSED void **state)
{
	const struct simulated_loss loss = { 1, SIMULATED_START + 3000, SIMULATED_START + 3400 };

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct simulation *truth = simulate(seed);
		struct tc_buf saved[SIMULATED_TICKS / 700] = { 0 };
		size_t told_before[TC_COUNT(saved)], count = 0;
		struct pass unbroken, restored;
		struct tc_error err;

		open_pass(&unbroken, truth, loss, NULL);
		for (const struct tc_event *event; (event = tc_stream_next(unbroken.stream));) {
			if (count < TC_COUNT(saved) &&
			    event->time > SIMULATED_START + 300 + 700 * count &&
			    event->time > tc_model_machine(unbroken.model, 0)->now) {
				told_before[count] = unbroken.told.count;
				assert_int_equal(tc_model_save(unbroken.model, event->time,
							       &saved[count++], &err),
						 0);
			}
			tc_model_add(unbroken.model, event);
		}
		assert_int_equal(tc_model_finish(unbroken.model, &err), 0);
		assert_int_equal(count, TC_COUNT(saved));
		for (size_t i = 0; i < count; i++) {
			open_pass(&restored, truth, loss, NULL);
			assert_int_equal(tc_model_restore(restored.model, &saved[i], &err), 0);
			assert_int_equal(tc_model_run(restored.model, &err), 0);
			assert_int_equal(restored.told.count, unbroken.told.count - told_before[i]);
			assert_memory_equal(restored.told.items,
					    unbroken.told.items + told_before[i],
					    restored.told.count * sizeof(struct told));
			close_pass(&restored);
			tc_buf_free(&saved[i]);
		}
		close_pass(&unbroken);
		simulation_free(truth);
	}
}

/* The sum of the totals of a profile's lines that start with LABEL, but for the idle task's. */
static uint64_t profile_total(const char *text, const char *label)
{
	uint64_t total = 0;

	text = strstr(strstr(text, "-0\n"), "\ntask: ");
	for (; (text = strstr(text, label)); text++)
		total += strtoull(strstr(text, "Total: ") + strlen("Total: "), NULL, 10);
	return total;
}

static void all_consumers_agree(TC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct simulation *truth = simulate(seed);
		uint64_t busy = 0, off_cpu = 0, woken = 0, left = 0, stolen = 0, new = 0;
		struct tc_summary summary = { 0 };
		TC_AUTO(tc_flame_free) struct tc_flame flame = { 0 };
		TC_AUTO_BUF struct tc_buf text = { 0 };
		struct tc_wakeups wakeups = { 0 };
		struct pass first, second;
		struct tc_profile *profile;
		struct tc_error err;

		open_pass(&first, truth, (struct simulated_loss){ 0 }, NULL);
		open_pass(&second, truth, (struct simulated_loss){ 0 }, NULL);
		assert_int_equal(tc_summary_start(&summary, first.model, &err), 0);
		assert_int_equal(tc_wakeups_observe(&wakeups, first.model, &err), 0);
		while (tc_model_next(first.model))
			tc_wakeups_show(&wakeups, 0, &text);
		assert_int_equal(tc_model_finish(first.model, &err), 0);
		profile = tc_profile_new(second.model, &(struct tc_profile_options){ 0 }, &err);
		assert_int_equal(tc_flame_read(&flame, second.model,
					       (struct tc_flame_request){ TC_FLAME_OFF_CPU }, &err),
				 0);
		text.size = 0;
		assert_int_equal(tc_profile_print(profile, &text, &err), 0);

		for (const struct told *told = first.told.items;
		     told < first.told.items + first.told.count; told++) {
			const uint64_t time =
				told->pid && told->state ? told->end - told->start : 0;
			const bool has_left =
				told->subject == WAIT &&
				(!told->by || (told[-1].subject == WAIT &&
					       told[-1].task == told->task && told[-1].state));

			busy += told->subject == RUN ? time : 0;
			stolen += told->subject == VCPU && told->state == TC_VCPU_STOLEN ? time : 0;
			off_cpu += has_left ? time : 0;
			woken += told->subject == WAIT && told->whole && told->by ? time : 0;
			left += told->subject == WAIT && told->whole && !told->by ? time : 0;
			new += told->subject == WAIT && told->whole && told->by &&
					       truth->state[told->pid]
							   [told->start - SIMULATED_START - 1] ==
						       TC_STATE_DEAD
				       ? time
				       : 0;
		}
		for (uint32_t cpu = 0; cpu < SIMULATED_CPUS; cpu++)
			busy -= summary.machines->cpus[cpu].busy;
		for (size_t i = 0; i < summary.machines->thieves.capacity; i++) {
			const struct tc_summary_thief *thief =
				summary.machines->thieves.slots[i].value;

			stolen -= thief ? thief->stolen.total : 0;
		}
		assert_int_equal(busy, 0);
		assert_int_equal(stolen, 0);
		assert_int_equal(summary.machines->wakeups.all.total, woken);
		assert_int_equal(wakeups.all.total, woken);
		assert_int_equal(profile_total(tc_buf_text(&text), "sched_wakeup:"), woken - new);
		assert_int_equal(profile_total(tc_buf_text(&text), "sched_switch:"), left);
		assert_int_equal(flame.root->tally.total, off_cpu);
		tc_profile_free(profile);
		tc_summary_free(&summary);
		close_pass(&first);
		close_pass(&second);
		simulation_free(truth);
	}
}

static uint64_t sum_of_parts(const struct tc_node *node)
{
	uint64_t sum = 0;

	for (const struct tc_node *part = node->first_child; part; part = part->next_sibling) {
		sum += part->tally.total;
		if (part->first_child)
			assert_int_equal(sum_of_parts(part), part->tally.total);
	}
	return sum;
}

/* The task that runs the vCPU never dies, so its pid's truth is its own. */
static void explained_parts_add_up_and_are_true(TC_UNUSED void **state)
{
	int32_t pid = SIMULATED_VCPU;
	const struct tc_criteria span = { .pids = { &pid, 1 },
					  .has_from = true,
					  .has_to = true,
					  .from = SIMULATED_START + 1000,
					  .to = SIMULATED_START + 5000 };

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct simulation *truth = simulate(seed);
		/* Half of the runs have so short a history that the span is explained piece by
		 * piece. */
		const struct tc_delay_options options = { &span, .most = 1,
							  .most_stretches = seed % 2 ? 300 : 0 };
		uint64_t times[TC_CAUSE_STATES] = { 0 }, behind[SIMULATED_PIDS] = { 0 };
		struct tc_delays delays = { 0 };
		const struct tc_node *root;
		struct tc_error err;
		struct pass pass;

		open_pass(&pass, truth, (struct simulated_loss){ 0 }, NULL);
		assert_int_equal(tc_delays_start(&delays, pass.model, &options, &err), 0);
		assert_int_equal(tc_model_run(pass.model, &err), 0);
		assert_int_equal(tc_delays_finish(&delays, &err), 0);
		assert_int_equal(delays.history.forgotten_until > 0, seed % 2);
		root = &delays.worst.items[0]->causes.root;
		assert_int_equal(sum_of_parts(root), span.to - span.from);
		for (const struct tc_node *part = root->first_child; part;
		     part = part->next_sibling) {
			const struct tc_cause *cause = tc_cause_of(part);

			times[cause->state] += part->tally.total;
			if (cause->state == TC_CAUSE_RUNNABLE && cause->by.id) {
				behind[cause->by.pid] += part->tally.total;
				assert_int_equal(truth->occupant[cause->cpu][part->tally.max_at -
									     SIMULATED_START],
						 cause->by.pid);
			}
		}
		times[TC_CAUSE_RUNNING] += times[TC_CAUSE_INTERRUPTED];
		for (uint64_t tick = span.from - SIMULATED_START; tick < span.to - SIMULATED_START;
		     tick++)
			times[(const enum tc_cause_state[]){
				[TC_STATE_RUNNING] = TC_CAUSE_RUNNING,
				[TC_STATE_RUNNABLE] = TC_CAUSE_RUNNABLE,
				[TC_STATE_SLEEPING] = TC_CAUSE_SLEEPING,
				[TC_STATE_BLOCKED] = TC_CAUSE_BLOCKED }[truth->state[pid][tick]]]--;
		times[TC_CAUSE_INTERRUPTED] = 0;
		for (size_t i = 0; i < TC_CAUSE_STATES; i++)
			assert_int_equal(times[i], 0);
		assert_int_equal(behind[pid], 0);
		tc_delays_free(&delays);
		close_pass(&pass);
		simulation_free(truth);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(states_are_true_and_add_up_to_each_life),
		cmocka_unit_test(removing_any_page_only_makes_time_unknown),
		cmocka_unit_test(a_selection_gives_a_subset),
		cmocka_unit_test(a_restored_model_goes_on_as_an_unbroken_one),
		cmocka_unit_test(all_consumers_agree),
		cmocka_unit_test(explained_parts_add_up_and_are_true),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
