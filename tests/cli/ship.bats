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
		read -r -a words < <(sed -n 's/^ExecStart=!*//p' "prefix/lib/systemd/system/trace-cmd-$server.service")
		"${words[@]}" --help | grep -q "usage: trace-cmd $server"
	done
}

@test "uninstall removes what install put there, and nothing else" {
	mkdir -p root/opt/{bin,share/trace-cmd/probes}
	touch root/opt/bin/other root/opt/share/trace-cmd/probes/mine.probes
	find root ! -type d | sort >before
	make -s -C "$ROOT" BUILD="$BUILD" PREFIX=/opt DESTDIR="$PWD/root" install >/dev/null
	[[ -x root/opt/bin/trace-cmd && -d root/opt/lib/trace-cmd ]]
	for _ in once twice; do make -s -C "$ROOT" BUILD="$BUILD" PREFIX=/opt DESTDIR="$PWD/root" uninstall; done
	find root ! -type d | sort | diff before -
	[[ $(find root -name '*trace-cmd*') == root/opt/share/trace-cmd ]]
}

@test "the build folder is never taken from the environment" {
	[[ $(BUILD=$PWD/elsewhere make -n -s -C "$ROOT" clean) == 'rm -rf build' ]]
}

@test "installed by make, from the package and as a static binary, it records and reports" {
	make -s -C "$ROOT" BUILD="$BUILD" PREFIX=/opt/tc DESTDIR="$PWD/installed" install >/dev/null
	dpkg -x "$(make -s -C "$ROOT" BUILD="$BUILD" deb)" packaged
	make -s -C "$ROOT" BUILD="$BUILD" static
	mkdir -p bare/{bin,proc,sys,dev,run}
	cp "$BUILD/static/trace-cmd" /bin/busybox bare/bin/
	ldd packaged/usr/bin/trace-cmd | grep -q "$PWD/packaged/"

	# shellcheck disable=SC2016
	run -0 "$ROOT/tests/guest/boot" -w "$PWD" '
		cp -r /mnt/bare /run/ && for d in proc sys dev; do mount --rbind /$d bare/$d; done
		for tool in /mnt/installed/opt/tc/bin/trace-cmd /mnt/packaged/usr/bin/trace-cmd "chroot bare /bin/trace-cmd"; do
			$tool record -e sched_switch /bin/busybox sleep 0.1 && $tool report >text 2>errors &&
				grep -q "sched_switch: .*:[0-9]* \[120\] . ==> " text && ! grep . errors && echo works
		done'
	[[ $(grep -c '^works$' <<<"$output") == 3 ]]
}
