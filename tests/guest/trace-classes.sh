# shellcheck shell=bash
# slow kernels: 6.12
# `trace -e` with the classes of strace.

# Without a debugger the kernel delivers SIGKILL in place of SIGTERM, and no signal that is ignored.
test_every_death_has_a_line_whatever_is_selected() {
	trace-cmd trace -o out -e trace=%network daily-load crash
	expect_equal "$(sed -E 's/^[^/]*\/[0-9]+ //; s/ \(core dumped\)//' out)" \
		"$(printf '%s\n' '--- SIGSEGV {code: SEGV_MAPERR, address: 0x10} ---' '+++ killed by SIGSEGV +++' \
			'--- SIGABRT {code: SI_TKILL} ---' '+++ killed by SIGABRT +++' '+++ killed by SIGTERM +++' \
			'+++ killed by SIGKILL +++' '--- SIGUSR1 {code: SI_USER} ---' '+++ exited with 10 +++' \
			'--- SIGSTOP {code: SI_USER} ---' '+++ killed by SIGKILL +++')"
}

test_classes_are_those_of_strace() {
	local class
	need /usr/bin/strace
	trace-cmd trace record daily-load every-call
	for class in %file %desc %network %process %signal %ipc %memory %creds %clock %%stat %fstat %%statfs %pure; do
		strace -qq -e "trace=$class" -e raw=all -o theirs daily-load every-call
		diff <(sed 's/(.*//' theirs | sort -u) \
			<(trace-cmd trace -i trace.dat -e "trace=$class" | grep -oE '\w+\(' | tr -d '(' | sort -u) |
			sed -n "s/^[<>]/$class &/p" >>differences
		[[ -s theirs ]]
	done
	expect_equal "$(xargs <differences)" ''
}
