# shellcheck shell=bash
# kernels: 6.12
# What each release stored for the kernel still acts on it. tests/releases/keep made the files.

undo_journal() {
	local boot
	dump-tracefs sched >before
	mkdir "$TRACING/instances/killed"
	echo 'pid == 1' >"$TRACING/events/sched/sched_process_exec/filter"
	echo 1 >"$TRACING/events/sched/sched_process_exec/enable"
	echo 0 >"$TRACING/options/overwrite"
	echo mono >"$TRACING/trace_clock"
	echo 1 >"$TRACING/buffer_percent"
	echo 1 >"$TRACING/set_event_notrace_pid"

	# A journal of another boot is deleted, not run.
	boot=$(</proc/sys/kernel/random/boot_id)
	install -d -m 700 /run/trace-cmd
	sed -zE "3s/^[0-9a-f-]+/$boot/" killed.journal >/run/trace-cmd/00000000000000000001-208.journal
	trace-cmd recover
	dump-tracefs sched | diff before -
	expect_equal "$(echo /run/trace-cmd/*.journal)" '/run/trace-cmd/*.journal' 'journals left'
	trace-cmd report killed.dat | markers check -n 500
}

load_probes() {
	cp values /run/values
	trace-cmd probe -q --load values.probes --load vfs_getname.probes
	trace-cmd record -e kept -e probe:vfs_getname sh -c '/run/values; cat /run/looked-for' || true
	trace-cmd report >text
	grep -E 'inspect: .* c=12 text="[a-z]+"' text
	grep 'vfs_getname: .* pathname="/run/looked-for"' text
	trace-cmd probe -q --unload values.probes --unload vfs_getname.probes
	expect_equal "$(<"$TRACING/dynamic_events")" ''
}

for_each_release() {
	local stored
	for stored in "$ROOT"/tests/releases/*/stored.tar.xz; do
		cd "$(mktemp -d -p .)" || return
		tar -xf "$stored" --exclude 'v[67]*'
		"$1"
	done
}

test_the_journal_of_a_killed_recording_is_undone() {
	echo 1 >"$TRACING/tracing_on"
	for_each_release undo_journal
}

test_probe_files_load_and_fire() {
	for_each_release load_probes
}
