# shellcheck shell=bash
# kernels: 6.12
# The same command lines through upstream and through ours: same settings, same text.

# shellcheck source=tests/guest/settings.bash
source "$ROOT/tests/guest/settings.bash"

# expect_same_state LINE...: runs each line with each tool, and compares the settings after each.
expect_same_state() {
	local tool line
	need "$UPSTREAM"
	trap clean_up EXIT
	for tool in upstream ours; do
		for line; do
			if [[ $tool == ours ]]; then eval "trace-cmd $line"; else eval "$UPSTREAM $line"; fi
			echo "after: $line"
			dump-tracefs sched irq
		done >"$tool"
		clean_up
	done
	diff -U0 -F '^after' upstream ours
}

# expect_same_text ARGUMENT...: but for the versions of the compression libraries.
expect_same_text() {
	"$UPSTREAM" "$@" >upstream
	trace-cmd "$@" >ours
	[[ -s ours ]] || fail "no text from: $*"
	diff -I $'^\tz[a-z]*, [0-9.]*$' upstream ours || fail "the text differs for: $*"
}

test_start_set_stop_and_reset_leave_the_same_settings() {
	expect_same_state \
		"start -e sched -f 'common_pid > 1' -v -e sched_waking -R 'stacktrace:9 if pid == 0' \
			-p function -l vfs_truncate -n vfs_write -P 1 -c -M 1 -b 64 -C mono -O sym-addr \
			-B one -e irq_handler_entry -f 'irq > 1' -f 'irq < 9'" \
		'stop -a' \
		"set -e irq -P 2 -l vfs_fsync -T -d -v -e sched_switch" \
		'start -p function_graph -g vfs_truncate --max-graph-depth 2 -e sched_wakeup' \
		'restart -B one' \
		'reset -B one -d -t'
}

test_inspection_prints_the_same_text() {
	need "$UPSTREAM"
	trap clean_up EXIT
	echo 'p:mine/in vfs_truncate' >>"$TRACING/kprobe_events"
	echo 'delay u64 time' >>"$TRACING/synthetic_events"
	trace-cmd start -e sched_switch -f 'prev_pid == 1' -R 'hist:keys=next_pid' -e irq \
		-p function -l vfs_truncate -M 1 -C mono -P 1 -B one -e sched_waking -e mine
	trace-cmd stop -a -t
	trace-cmd clear -a
	echo 'bad == 1' >"$TRACING/events/sched/sched_wakeup/filter" || true
	expect_same_text stat -o -t -B one
	expect_same_text list
	expect_same_text list -e 'sched:wak' -F -B -C
	expect_same_text list -e '^irq$' -l -o func
	expect_same_text list -e sched_switch -R
	expect_equal "$(trace-cmd list -f '^v9fs_vfs_mkdir$' --proto)" \
		'v9fs_vfs_mkdir(struct mnt_idmap *idmap, struct inode *dir, struct dentry *dentry, umode_t mode)'
	expect_same_text show -f -B one -c 1
	expect_same_text show --buffer_size --ftrace_filter --cpumask
	expect_same_text show --trigger sched_switch
	expect_same_text snapshot
	expect_same_text stack
}
