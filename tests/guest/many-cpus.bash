# shellcheck shell=bash
# For a guest of 64 possible CPUs, booted with maxcpus=2 isolcpus=2 nohz_full=3.

allowed_cpus() {
	sed -n 's/^Cpus_allowed_list:\s*//p' "$@" | sort -u
}

test_recorders_keep_out_of_the_way_and_take_up_a_late_cpu() {
	local recorder pid statuses=()
	echo 1 | tee /sys/devices/system/cpu/cpu[23]/online
	taskset -c 3 trace-cmd record -e sched_process_exec -f 'pid == 1' -b 256 \
		sh -c 'cp /proc/$$/status command; exec sleep 1000' 2>said &
	recorder=$!
	wait_for test -s command
	expect_equal "$(allowed_cpus command)" 3 "the command's CPUs"
	for pid in $recorder $(<"/proc/$recorder/task/$recorder/children"); do
		[[ $(<"/proc/$pid/comm") != trace-cmd ]] || statuses+=("/proc/$pid/status")
	done
	expect_equal "${#statuses[@]}" 65 processes
	expect_match "$(allowed_cpus "${statuses[@]}")" '^0-1(,4-63)?$'

	expect_equal "$(setpriv --bounding-set=-all --inh-caps=-all pipe-size)" 65536 'a new pipe'

	# More than its buffer holds, at a pace that a recorder which is awake can follow.
	echo 1 >/sys/devices/system/cpu/cpu4/online
	markers write -n 9000 -p 200
	kill -INT "$recorder"
	wait "$recorder"
	expect_match "$(<said)" '(^|[^0-9])45000 events, 0 lost'
	trace-cmd report | markers check -n 9000
}
