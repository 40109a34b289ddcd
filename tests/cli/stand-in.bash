# shellcheck shell=bash
# A stand-in for tracefs that can be recorded: its trace_pipe_raw files hold known pages.

load tracing-dir

# stand_in [CPUS]: each CPU holds one page with one event, a marker that names the CPU.
stand_in() {
	local cpu folder
	make_tracing_dir "$@"
	mkdir -p tracing/events/ftrace/print
	printf '\tfield: %s;\toffset:%s;\tsize:%s;\tsigned:%s;\n' 'u64 timestamp' 0 8 0 \
		'local_t commit' 8 8 1 'int overwrite' 8 1 1 'char data' 16 4080 0 >tracing/events/header_page
	{
		printf 'name: print\nID: 5\nformat:\n'
		printf '\tfield:%s;\toffset:%s;\tsize:%s;\tsigned:0;\n' 'unsigned short common_type' 0 2 \
			'unsigned char common_flags' 2 1 'unsigned char common_preempt_count' 3 1 \
			'int common_pid' 4 4 'unsigned long ip' 8 8 'char buf[]' 16 0
		printf '\nprint fmt: "%%ps: %%s", (void *)REC->ip, REC->buf\n'
	} >tracing/events/ftrace/print/format
	[[ $(printf '\1\0' | od -An -d) -eq 1 ]] || skip 'the pages here are little-endian'
	for folder in tracing/per_cpu/*; do
		cpu=${folder##*cpu}
		printf 'entries: 0\noverrun: 0\ncommit overrun: 0\ndropped events: 0\nread events: 0\n' >"$folder/stats"
		printf '\1\0\0\0\0\0\0\0\44\0\0\0\0\0\0\0\10\0\0\0\5\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0marker %-4s 0\n\0\0%4044s' \
			"$cpu" '' >"$folder/trace_pipe_raw"
	done
}

# A virsh that knows two CPUs, and prints any other request.
stand_in_virsh() {
	mkdir bin
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nif [ "$1" = vcpucount ]; then echo 2; else echo "$@"; cat; fi\n' >bin/virsh
	chmod +x bin/virsh
	export PATH=$PWD/bin:$PATH TRACE_CMD_FIFO_DIR=$PWD/fifos
}
