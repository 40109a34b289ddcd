#!/usr/bin/env bats
# The product as others get it: installed, packaged, static, and completed by their shells.
load helpers

complete_in_bash() {
	# shellcheck disable=SC2016
	bash -c 'eval "$(trace-cmd completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _trace_cmd; echo "${COMPREPLY[*]}"' - "$1"
}

@test "bash completes commands, options and events" {
	[[ $(complete_in_bash 'trace-cmd virt') == virt-server ]]
	[[ $(complete_in_bash 'trace-cmd report -i x --ts-d') == --ts-diff ]]
	[[ $(complete_in_bash 'trace-cmd report tra') == '' ]]
	mkdir bin
	printf '#!/bin/sh\n[ "$*" = "list -e" ] && echo sched:sched_switch irq:softirq_entry || exec %q "$@"\n' \
		"$BUILD/trace-cmd" >bin/trace-cmd
	chmod +x bin/trace-cmd
	[[ $(PATH=$PWD/bin:$PATH complete_in_bash 'trace-cmd record -e sched:s') == sched_switch ]]
}

@test "zsh completes commands and options, from the installed function" {
	mkdir functions
	cp "$ROOT/share/completion/zsh" functions/_trace-cmd
	cat >drive.zsh <<-'END'
		zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit; compinit -uD; trace-cmd() { [[ $1 == completion ]] && command trace-cmd $@ || print -r -- $@ >>typed }'
		zpty -w shell $'trace-cmd flameg\t--wei\t'
		zpty -w shell $'trace-cmd record --file-v\t'
		zpty -w shell exit
		zpty -r shell >screen
	END
	timeout 100 zsh -f drive.zsh || cat screen
	[[ $(<typed) == 'flamegraph --weight'*$'\n''record --file-version'* ]]
}

@test "the servers' units are valid, and name options that exist" {
	make -s -C "$ROOT" BUILD="$BUILD" PREFIX="$PWD/prefix" install >/dev/null
	run -0 systemd-analyze verify --man=no prefix/lib/systemd/system/*.service
	[[ $output != *trace-cmd* ]]
	for server in agent listen virt-server; do
		read -r -a words < <(sed -n 's/^ExecStart=//p' "prefix/lib/systemd/system/trace-cmd-$server.service")
		"${words[@]}" --help | grep -q "usage: trace-cmd $server"
	done
}

@test "installed from a clone, from the package and as a static binary, it records and reports" {
	git -C "$ROOT" rev-parse HEAD || skip 'this is not a git checkout'
	git clone -q "file://$ROOT" clone
	BUILD=$PWD/elsewhere make -s -C clone -j2 CFLAGS=-O0 PREFIX=/opt/tc DESTDIR="$PWD/cloned" install >/dev/null
	[[ -x clone/build/trace-cmd && ! -e elsewhere ]]
	rm -rf clone
	dpkg -x "$(make -s -C "$ROOT" BUILD="$BUILD" deb)" packaged
	make -s -C "$ROOT" BUILD="$BUILD" static
	mkdir -p bare/{bin,proc,sys,dev,run}
	cp "$BUILD/static/trace-cmd" /bin/busybox bare/bin/
	ldd packaged/usr/bin/trace-cmd | grep -q "$PWD/packaged/"

	# shellcheck disable=SC2016
	run -0 "$ROOT/tests/guest/boot" -w "$PWD" '
		cp -r /mnt/bare /run/ && for d in proc sys dev; do mount --rbind /$d bare/$d; done
		for tool in /mnt/cloned/opt/tc/bin/trace-cmd /mnt/packaged/usr/bin/trace-cmd "chroot bare /bin/trace-cmd"; do
			$tool record -e sched_switch /bin/busybox sleep 0.1 && $tool report >text 2>errors &&
				grep -q "sched_switch: .*:[0-9]* \[120\] . ==> " text && ! grep . errors && echo works
		done'
	[[ $(grep -c '^works$' <<<"$output") == 3 ]]
}
