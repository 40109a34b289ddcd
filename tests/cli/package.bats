#!/usr/bin/env bats
# The Debian package among Debian's own.
load helpers

@test "installing the package beside KernelShark removes only the library that it replaces" {
	local package
	dpkg -s libkshark2 >/dev/null || skip 'libkshark2 is not installed'
	package=$(make -s -C "$ROOT" BUILD="$BUILD" deb)
	run -0 apt-get -s install "$package"
	[[ $output == *'Inst trace-cmd'* ]]
	[[ $(awk '$1 == "Remv" && $2 !~ /^libtracecmd/' <<<"$output") == '' ]]
}
