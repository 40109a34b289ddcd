# shellcheck shell=bash
# kernels: 6.12
# clock: counted
# `trace` and `trace record` keep up with many busy threads.

test_200_busy_threads_lose_nothing() {
	local calls=' getppid +30000[01] '
	trace-cmd trace -S --summary-mode total -o out sh -c 'nice >niceness; exec syscall-load busy' 2>said
	expect_equal "$(<said)" '' 'warnings'
	expect_match "$(<out)" "$calls"
	expect_equal "$(<niceness)" 0 "the command's niceness"
	trace-cmd trace record syscall-load busy
	trace-cmd trace -f -i trace.dat --libtraceevent_print -s --summary-mode total -o out
	expect_match "$(<out)" "$calls"
}
