# shellcheck shell=bash
# kernels: 6.12
# The same command lines through upstream and through ours: same text. options.sh compares settings.

# shellcheck source=tests/guest/settings.bash
source "$ROOT/tests/guest/settings.bash"

# expect_same_text ARGUMENT...: but for the versions of the compression libraries.
expect_same_text() {
	"$UPSTREAM" "$@" >upstream
	trace-cmd "$@" >ours
	[[ -s ours ]] || fail "no text from: $*"
	diff -I $'^\tz[a-z]*, [0-9.]*$' upstream ours || fail "the text differs for: $*"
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
	expect_equal "$(trace-cmd list -f '^\(_printk\|kernel_execve\|ksys_mmap_pgoff\)$' --proto | sort | cut -d, -f1,2 | xargs)" \
		'_printk(const char *fmt, ...) kernel_execve(const char *kernel_filename, const char *const *argv ksys_mmap_pgoff(unsigned long addr, unsigned long len'
	expect_equal "$(trace-cmd list -f '^v9fs_vfs_mkdir$' --proto)" \
		'v9fs_vfs_mkdir(struct mnt_idmap *idmap, struct inode *dir, struct dentry *dentry, umode_t mode)'
	expect_same_text show -f -B one -c 1
	expect_same_text show --buffer_size --ftrace_filter --cpumask
	expect_same_text show --trigger sched_switch
	expect_same_text snapshot
	expect_same_text stack
}
