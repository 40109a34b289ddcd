# shellcheck shell=bash disable=SC2016
# kernels: 6.1 6.12 newest
# Kernel probes, with nothing but the kernel's own BTF.

# start_tracing EVENTS: enables a folder of events/, for this shell only.
start_tracing() {
	: >"$TRACING/trace"
	echo "$BASHPID" >"$TRACING/set_event_pid"
	echo 1 >"$TRACING/events/$1/enable"
	echo 1 >"$TRACING/tracing_on"
}

# stop_tracing EVENTS: leaves the text in $traced.
stop_tracing() {
	echo 0 >"$TRACING/events/$1/enable"
	: >"$TRACING/set_event_pid"
	traced=$(<"$TRACING/trace")
}

remove_probes_at_exit() {
	trap 'echo 0 >"$TRACING/events/enable"; : >"$TRACING/set_event_pid"; : >"$TRACING/dynamic_events"' EXIT
}

test_btf_parameters_results_and_modules() {
	local name='dentry->d_name.name:string'
	remove_probes_at_exit
	# Before Linux 5.11, modules have no BTF.
	[[ -e /sys/kernel/btf/9p ]] || name='name=+0(+40($arg2)):string'
	trace-cmd probe -a 'do_sys_openat2 dfd how->flags filename:ustring' \
		-a 'opened=do_sys_openat2%return fd=$retval:s' \
		-a "-m 9p v9fs_vfs_lookup $name" 2>said
	expect_match "$(<said)" 'Added new event:
  probe:do_sys_openat2 \(on do_sys_openat2 with dfd how->flags filename:ustring\)'
	expect_match "$(<said)" 'trace-cmd record -e probe:v9fs_vfs_lookup sleep 1'

	start_tracing probe
	: 2>&- </etc/no-such-probed-file || true
	stop_tracing probe
	expect_match "$traced" 'dfd=-100 flags=0x(8|20)000 filename_ustring="/etc/no-such-probed-file"'
	expect_match "$traced" 'opened: .* fd=-2'
	expect_match "$traced" 'v9fs_vfs_lookup: .* name="no-such-probed-file"'

	expect_equal "$(trace-cmd probe -l '*open*')" \
		'  probe:do_sys_openat2 (on do_sys_openat2 with dfd flags filename_ustring)
  probe:opened         (on do_sys_openat2%return with fd)'
	expect_equal "$(trace-cmd probe -d 'probe:*open*' 2>&1)" 'Removed event: probe:do_sys_openat2
Removed event: probe:opened'
	expect_match "$(<"$TRACING/kprobe_events")" '^p:probe/v9fs_vfs_lookup 9p:v9fs_vfs_lookup name=[^ ]*$'
}

test_shipped_vfs_getname_loads_twice_and_unloads() {
	remove_probes_at_exit
	expect_match "$(trace-cmd probe --load "$ROOT/share/probes" 2>&1)" \
		'Added new event:.*probe:vfs_getname .*alternative [123] of 5 held'
	expect_match "$(trace-cmd probe --load "$ROOT/share/probes" 2>&1)" '^Already present:'
	start_tracing probe
	[[ ! -e /run/looked-for ]]
	: >/run/test/opened-once
	stop_tracing probe
	rm /run/test/opened-once
	expect_equal "$(grep -c 'vfs_getname: .* pathname="/run/looked-for"' <<<"$traced")" 1
	expect_equal "$(grep -c 'vfs_getname: .* pathname="/run/test/opened-once"' <<<"$traced")" 1
	trace-cmd probe -q --unload "$ROOT/share/probes"
	expect_equal "$(<"$TRACING/kprobe_events")" ''
}

# Each shell waits inside vfs_read for the pipe to close.
test_a_return_probe_misses_no_call_in_silence() {
	local readers='for _ in {1..24}; do read -r _ <&3 & done'
	remove_probes_at_exit
	trace-cmd record -o t.dat --probe 'vfs_read%return got=$retval:s32' \
		bash -c "exec 3< <(sleep 3); $readers; wait; exit 0" 2>said
	(($(trace-cmd report t.dat | awk '/bash-.* got=0$/ { print $1 }' | sort -u | wc -l) >= 24))
	! grep warning said || fail 'it warns'
	echo 'r2:theirs/cramped vfs_read' >>"$TRACING/kprobe_events"
	trace-cmd record -o t.dat -e theirs:cramped bash -c "exec 3< <(sleep 3); $readers; wait; exit 0" 2>said
	expect_match "$(<said)" 'theirs:cramped lacks up to [0-9]+ returns'
}

test_a_return_probes_caller_is_named() {
	trace-cmd record -o t.dat --probe 'vfs_read%return $retval' -F cat /etc/passwd >/dev/null
	expect_match "$(trace-cmd report t.dat)" 'vfs_read__return: +\(vfs_read.* <- ksys_read\+0x'
	expect_match "$(trace-cmd report -N t.dat)" '\(ksys_read\+0x[^ ]* <- vfs_read\)'
	expect_match "$(trace-cmd export --format json -o - t.dat)" '"__probe_ret_ip[a-z_]*": ?"ksys_read'
}
