#!/usr/bin/env bats
# shellcheck disable=SC2016
# Probes made from the debug package, which `make probe-agreement` fetches, fire in a guest.

load ../cli/helpers

@test "lines, inlined copies and a module: made outside, and with -k inside" {
	folder=$("$ROOT/tests/probe/debug-kernel")
	cp "$folder/modules/fat.ko" .
	{
		trace-cmd probe -k "$folder/vmlinux" -s "$folder/source" \
			-D 'copied=getname_flags;result->aname=* pathname=result->name:string' \
			-D 'inlined=fsnotify_close file->f_path.dentry->d_name.name:string'
		trace-cmd probe -m fat.ko -D 'fat_init_fs_context is_vfat fc->fs_type->name:string'
	} >made.probes
	run -0 "$ROOT/tests/guest/boot" -k 6.12 -w "$PWD" "
		modprobe vfat && trace-cmd probe -q --load /mnt/made.probes
		trace-cmd probe -q -k $folder/vmlinux -s $folder/source 'inside=do_sys_openat2;fd=get_unused* tmp->name:string op.acc_mode'
		trace-cmd probe -k $folder/vmlinux -l inside
		trace-cmd start -e probe
		echo text >/run/written; mount -t vfat /dev/null /media 2>&-
		trace-cmd stop; grep -E 'written|is_vfat' /sys/kernel/tracing/trace"
	[[ $(grep -c 'copied: .* pathname="/run/written"$' <<<"$output") == 1 ]]
	[[ $(grep -c 'inlined: .* name="written"' <<<"$output") == 1 ]]
	[[ $output == *'is_vfat=0x1 name="vfat"'* && $output == *'name="/run/written" acc_mode=2'* ]]
	[[ $output =~ probe:inside\ +\(on\ do_sys_openat2:[0-9]+@fs/open.c\ with\ name\ acc_mode\) ]]

	run ! "$ROOT/tests/guest/boot" -k 6.1 -w "$PWD" 'trace-cmd probe --load /mnt/made.probes'
	[[ $output == *'probe:copied was made for the build id'* ]]
}
