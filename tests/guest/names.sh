# shellcheck shell=bash
# kernels: newest
# What a recording must take from the running kernel for its report to read as the kernel's text.

# shellcheck source=tests/guest/kernel-text.bash
source "${BASH_SOURCE[0]%/*}/kernel-text.bash"

test_a_module_that_left_keeps_its_names() {
	modprobe dummy numdummies=0
	# The pauses let the recorder see each change apart from the next.
	# shellcheck disable=SC2016
	trace-cmd record -p function -l '*:mod:dummy' -l '*:mod:ifb' sh -ec '
		pause() { until grep -q poll /proc/$PPID/wchan; do sleep 0.1; done; }
		busybox ip link add one type dummy; rmmod dummy; echo between >$TRACING/trace_marker
		pause; modprobe ifb numifbs=0; pause; busybox ip link add two type ifb; rmmod ifb'
	trace-cmd report -N >text
	expect_equal "$(grep -oE 'function: +(dummy|ifb)_setup|between' text | awk '{ print $NF }' | xargs)" \
		'dummy_setup between ifb_setup'
	expect_equal "$(sed -n '/between/q; /ifb_/p' text)" '' "ifb's names before it came"
	expect_equal "$(sed -n '1,/between/d; /dummy_/p' text)" '' "dummy's names after it left"
}

test_pages_are_named_as_by_the_kernel() {
	start_quietly -e mm_page_alloc
	dd if=/dev/zero of=file bs=4k count=8
	same_as_kernel mm_page_alloc
	grep -q '^page=ffff[0-9a-f]\{12\} ' ours
}

test_enumerators_of_a_module() {
	truncate -s 128M image
	modprobe -a loop btrfs
	mkfs.btrfs -qf image
	mkdir mounted
	mount -o loop image mounted
	start_quietly -e btrfs_ordered_extent_add
	dd if=/dev/zero of=mounted/file bs=64k count=1 conv=fsync
	same_as_kernel btrfs_ordered_extent_add
	umount mounted
	grep -q 'flags=REGULAR' ours
}

test_the_blk_tracer() {
	local device
	truncate -s 8M image
	modprobe loop
	device=$(losetup -f --show image)
	echo 1 >"/sys/block/${device#/dev/}/trace/enable"
	start_quietly -p blk
	dd if=/dev/zero of="$device" bs=2M count=1 oflag=direct conv=fsync
	dd if="$device" of=/dev/null bs=4k count=1 iflag=direct
	blkdiscard -f "$device"
	blkdiscard -fz "$device"
	same_as_kernel blktrace
	echo 0 >"/sys/block/${device#/dev/}/trace/enable"
	losetup -d "$device"
	grep -q ' Q  *WS 0 + [0-9]* \[dd\]$' ours
}
