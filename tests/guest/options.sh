# shellcheck shell=bash
# slow kernels: 6.12
# The cases of tests/options/README.md that need a kernel.

OPTIONS=$ROOT/tests/options

test_each_option_acts() {
	need /usr/bin/strace
	"$OPTIONS/run" "$OPTIONS/guest.cases"
}

# Upstream takes seconds to start a recording here, so those commands wait for EVERY_COMMAND.
test_upstream_leaves_the_same_settings() {
	need "$UPSTREAM"
	[[ ${EVERY_COMMAND:-} ]] || export COMMANDS='start|set|stop|restart|clear|reset'
	# Its live commands write to /tmp, which is read-only here and may hold the build.
	cp "$BUILD/tests/tools/dump-tracefs" .
	cat >upstream <<-END
		#!/bin/bash
		[[ \$1 == @(stream|profile) ]] || exec $UPSTREAM "\$@"
		PATH=$PWD:\$PATH exec unshare -m sh -c 'mount -t tmpfs tmp /tmp && exec "\$@"' sh $UPSTREAM "\$@"
	END
	chmod +x upstream
	"$OPTIONS/run" --peer "$PWD/upstream" "$OPTIONS/guest.cases"
}
