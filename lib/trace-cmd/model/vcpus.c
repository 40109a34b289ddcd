/* What each virtual CPU does, from the events of its thread on the host. */
#include "base/guest.h"
#include "model/trackers.h"
#include "stream/alignment.h"

/* An exit with more pieces than this has its early ones told before it ends. */
#define MOST_PIECES 256

static void tell_pieces(struct tc_task *task)
{
	struct tc_vcpu *vcpu = task->vcpu;

	for (const struct tc_vcpu_piece *piece = vcpu->pieces.items;
	     piece && piece < vcpu->pieces.items + vcpu->pieces.count; piece++) {
		struct tc_vcpu_interval interval = {
			.state = piece->state, vcpu->reason, piece->by, piece->after_running
		};

		tc_set_interval(&interval.is, task->machine, task, &piece->began, piece->end,
				piece->began.cpu, piece->state != TC_VCPU_UNKNOWN, true);
		vcpu->times[piece->state] += piece->end - piece->began.time;
		TC_TELL(task->machine->model, vcpu, &interval);
	}
	vcpu->pieces.count = 0;
}

static void keep_piece(struct tc_task *task, struct tc_vcpu_piece piece)
{
	struct tc_vcpu_piece *slot;

	if (piece.end == piece.began.time)
		return;
	slot = TC_PUSH(&task->vcpu->pieces);
	task->machine->model->failed |= !slot;
	if (slot)
		*slot = piece;
}

/* Ends the present piece now, and begins one of STATE. */
static void change(struct tc_task *task, enum tc_vcpu_state state, uint32_t cpu)
{
	struct tc_machine *machine = task->machine;
	struct tc_vcpu *vcpu = task->vcpu;
	struct tc_vcpu_piece piece = vcpu->now;

	piece.end = machine->now;
	piece.after_running = vcpu->asleep == TC_VCPU_STOLEN;
	if (piece.state == TC_VCPU_STOLEN) {
		struct tc_cpu *queue = &machine->cpus[piece.began.cpu];

		queue->waiting_vcpus--;
		if (queue->running && queue->running != task &&
		    queue->running->since.time <= piece.began.time)
			piece.by = tc_who_of(queue->running);
	}
	if (!tc_all_seen_since(task, &piece.began)) {
		piece.state = TC_VCPU_UNKNOWN;
		piece.by = (struct tc_who){ 0 };
	}
	if (vcpu->pieces.count >= MOST_PIECES)
		tell_pieces(task);
	keep_piece(task, piece);
	vcpu->now = (struct tc_vcpu_piece){ { machine->now, machine->epoch, (uint16_t)cpu, true },
					    .state = state };
	machine->cpus[cpu].waiting_vcpus += state == TC_VCPU_STOLEN;
}

/* ENTERING is the scene of the kvm_entry, or NULL if that is missing. */
static void end_exit(struct tc_task *task, const struct tc_scene *entering)
{
	struct tc_vcpu *vcpu = task->vcpu;

	tell_pieces(task);
	if (vcpu->reason) {
		struct tc_vcpu_exit exit = { .reason = vcpu->reason, .times = vcpu->times };

		tc_set_interval(&exit.is, task->machine, task, &vcpu->exited, task->machine->now,
				vcpu->exited.cpu, entering && !vcpu->times[TC_VCPU_UNKNOWN],
				vcpu->exited.passes_filters);
		TC_TELL(task->machine->model, vcpu_exit, &exit);
	}
	vcpu->reason = NULL;
	memset(vcpu->times, 0, sizeof(vcpu->times));
}

bool tc_vcpu_add(struct tc_task *task)
{
	struct tc_machine *machine = task->machine;
	TC_AUTO_FREE struct tc_vcpu *vcpu = calloc(1, sizeof(*vcpu));
	struct tc_task **slot = vcpu ? TC_PUSH(&machine->vcpus) : NULL;

	machine->model->failed |= !slot;
	if (slot) {
		vcpu->now.began.time = machine->now;
		task->vcpu = TC_TAKE(vcpu);
		*slot = task;
	}
	return slot != NULL;
}

/* A state that the next event rules out was not the vCPU's. */
static bool expect_guest(const struct tc_scene *scene, bool in_guest)
{
	struct tc_task *task = scene->task;

	if (!task->vcpu && !tc_vcpu_add(task))
		return false;
	if ((task->vcpu->now.state == TC_VCPU_GUEST) != in_guest)
		tc_vcpu_forget(task);
	return true;
}

void tc_track_guest_entry(struct tc_scene *scene)
{
	if (!expect_guest(scene, false))
		return;
	change(scene->task, TC_VCPU_GUEST, scene->cpu->number);
	end_exit(scene->task, scene);
}

void tc_track_guest_exit(struct tc_scene *scene)
{
	const struct tc_event *event = scene->event;
	const char *reason = tc_exit_reason(&scene->machine->exit_reasons, event->format,
					    event->data, event->size);

	scene->machine->model->failed |= !reason;
	if (!reason || !expect_guest(scene, true))
		return;
	change(scene->task, TC_VCPU_EXIT, scene->cpu->number);
	end_exit(scene->task, NULL);
	scene->task->vcpu->reason = tc_name(&scene->machine->model->names, reason, strlen(reason));
	tc_mark_now(&scene->task->vcpu->exited, scene);
}

void tc_track_monitor_entry(struct tc_scene *scene)
{
	if (expect_guest(scene, false))
		change(scene->task, TC_VCPU_MONITOR, scene->cpu->number);
}

/* Only its end tells of a halt: until then, it looked like the handling of an exit. */
void tc_track_halt_end(struct tc_scene *scene)
{
	struct tc_task *task = scene->task;
	const uint64_t now = scene->machine->now,
		       began = now - TC_MIN(now, tc_scene_field(scene, 0));
	enum tc_vcpu_state state = tc_scene_field(scene, 1) && !scene->machine->has_switches
					   ? TC_VCPU_HALTED
					   : TC_VCPU_POLLING;
	struct tc_vcpu_piece pieces[MOST_PIECES + 1];
	size_t count;

	if (!expect_guest(scene, false))
		return;
	change(task, TC_VCPU_EXIT, scene->cpu->number);
	count = scene->event->buffer->in_nanoseconds ? task->vcpu->pieces.count : 0;
	if (!count)
		return;
	memcpy(pieces, task->vcpu->pieces.items, count * sizeof(*pieces));
	task->vcpu->pieces.count = 0;
	for (struct tc_vcpu_piece *piece = pieces; piece < pieces + count; piece++) {
		struct tc_vcpu_piece before = *piece;

		/* The thread may have come back from the monitor unseen. */
		if ((piece->state == TC_VCPU_EXIT || piece->state == TC_VCPU_MONITOR) &&
		    piece->end > began) {
			before.end = piece->began.time = TC_MAX(piece->began.time, began);
			keep_piece(task, before);
			piece->state = state;
		} else if (piece->state == TC_VCPU_HALTED && piece->end > began) {
			state = TC_VCPU_EXIT;
		}
		keep_piece(task, *piece);
	}
}

void tc_vcpu_leaves(const struct tc_scene *scene, struct tc_task *task, enum tc_state state)
{
	struct tc_vcpu *vcpu = task->vcpu;

	if (vcpu->now.state == TC_VCPU_GUEST)
		tc_vcpu_forget(task);
	vcpu->resumes =
		tc_all_seen_since(task, &vcpu->now.began) ? vcpu->now.state : TC_VCPU_UNKNOWN;
	/* Waiting for a lock or a page is part of the handling. */
	change(task,
	       state == TC_STATE_RUNNABLE				     ? TC_VCPU_STOLEN
	       : state == TC_STATE_SLEEPING && vcpu->resumes == TC_VCPU_EXIT ? TC_VCPU_HALTED
									     : vcpu->resumes,
	       scene->cpu->number);
	vcpu->asleep = vcpu->now.state;
}

void tc_vcpu_queues(struct tc_task *task, bool is_second_wake)
{
	struct tc_vcpu *vcpu = task->vcpu;

	if (!tc_no_gap_since(task->machine, &task->since))
		vcpu->asleep = TC_VCPU_UNKNOWN;
	/* Until sched_wakeup, the thread was not yet waiting for a CPU. */
	if (is_second_wake && vcpu->now.state == TC_VCPU_STOLEN && vcpu->asleep != TC_VCPU_STOLEN) {
		tc_vcpu_forget(task);
		vcpu->now.state = vcpu->asleep;
	}
	change(task, TC_VCPU_STOLEN, task->cpu);
}

void tc_vcpu_arrives(const struct tc_scene *scene, struct tc_task *task)
{
	struct tc_vcpu *vcpu = task->vcpu;

	if (!tc_no_gap_since(scene->machine, &task->since))
		vcpu->resumes = TC_VCPU_UNKNOWN;
	change(task, vcpu->resumes, scene->cpu->number);
}

void tc_vcpu_forget(struct tc_task *task)
{
	struct tc_vcpu *vcpu = task->vcpu;

	task->machine->cpus[vcpu->now.began.cpu].waiting_vcpus -= vcpu->now.state == TC_VCPU_STOLEN;
	vcpu->now.state = TC_VCPU_UNKNOWN;
}

void tc_vcpus_split_steal(const struct tc_scene *scene)
{
	for (size_t i = 0; i < scene->machine->vcpus.count; i++) {
		struct tc_task *task = scene->machine->vcpus.items[i];
		const struct tc_vcpu_piece *now = &task->vcpu->now;

		if (now->state == TC_VCPU_STOLEN && now->began.cpu == scene->cpu->number)
			change(task,
			       tc_all_seen_since(task, &now->began) ? TC_VCPU_STOLEN
								    : TC_VCPU_UNKNOWN,
			       scene->cpu->number);
	}
}

void tc_vcpu_finish(struct tc_task *task)
{
	struct tc_machine *machine = task->machine;

	if (task->state != TC_STATE_DEAD)
		change(task, TC_VCPU_UNKNOWN, 0);
	tc_vcpu_forget(task);
	end_exit(task, NULL);
	for (size_t i = 0; i < machine->vcpus.count; i++)
		if (machine->vcpus.items[i] == task)
			machine->vcpus.items[i] = machine->vcpus.items[--machine->vcpus.count];
	free(task->vcpu->pieces.items);
	free(TC_TAKE(task->vcpu));
}

static void link_guest(struct tc_machine *host, const struct tc_guests *guests,
		       struct tc_machine *machine)
{
	const uint64_t id = tc_metadata_trace_id(machine->trace->meta);
	const struct tc_guest *guest = id && machine != host ? tc_guests_find(guests, id) : NULL;

	if (!guest || tc_alignment_of(host->model->stream, host->trace, machine->trace).kind ==
			      TC_ALIGNMENT_NONE)
		return;
	machine->host = host;
	machine->guest_name = guest->name;
	for (uint32_t cpu = 0; cpu < TC_MIN(guest->cpus, machine->cpu_count); cpu++)
		machine->cpus[cpu].host_thread = TC_MAX(guest->threads[cpu], 0);
}

void tc_link_guests(struct tc_model *model)
{
	for (size_t host = 0; model->machine_count > 1 && host < model->machine_count; host++) {
		TC_AUTO(tc_guests_free) struct tc_guests guests = { 0 };
		struct tc_error err;

		model->failed |=
			tc_guests_read(model->machines[host].trace->meta, &guests, &err) != 0;
		for (size_t i = 0; i < model->machine_count; i++)
			link_guest(&model->machines[host], &guests, &model->machines[i]);
	}
}
