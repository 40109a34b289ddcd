# shellcheck shell=bash
# kernels: 6.1 6.12
# `record -N` and `record -V` into our own `listen`, on the guest's loopback.

# shellcheck source=tests/guest/listener.bash
source "${BASH_SOURCE[0]%/*}/listener.bash"

test_markers_go_by_tcp_once_in_order_and_by_splice() {
	start_listener trace-cmd -p 7000
	strace -f -yy -o calls -e trace=splice --seccomp-bpf \
		trace-cmd record -N 7000 -t -e signal:signal_generate --compression none markers write -n 3000
	check_file trace-cmd -n 3000
	grep -q ' markers-[0-9]' report.txt
	grep -qE 'splice\([0-9]+<pipe:[^>]*>, NULL, [0-9]+<TCP' calls
}

test_received_plus_lost_equals_written() {
	start_listener trace-cmd -p 7000
	said=$(trace-cmd record -N 127.0.0.1:7000 -t -b 8 -s 200000 -e ftrace:print --file-version 6 \
		markers write -n 20000 2>&1)
	expect_accounted 40000 "$(check_file trace-cmd -n 20000 -l)" "$said"
}
