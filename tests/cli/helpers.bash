# shellcheck shell=bash
# Loaded by every bats file. Each test starts in an empty folder, with the build first in PATH.

bats_require_minimum_version 1.5.0
# shellcheck source=tests/environment.sh
source "${BASH_SOURCE[0]%/*}/../environment.sh"
PATH=$BUILD:$BUILD/tests/tools:$PATH
# A command that looks for tracefs would mount it, and trace this machine.
export TRACE_CMD_TRACING_DIR=/nonexistent

# Upstream's convert, split and restore mount it too, if they may. So the peers run without that right.
for peer in UPSTREAM OLD_UPSTREAM; do
	[[ $EUID == 0 && -x ${!peer} ]] || continue
	if [[ ! -x $BATS_RUN_TMPDIR/$peer ]]; then
		printf '#!/bin/bash\nexec setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin %q "$@"\n' \
			"${!peer}" >"$BATS_RUN_TMPDIR/$peer"
		chmod +x "$BATS_RUN_TMPDIR/$peer"
	fi
	printf -v "$peer" %s "$BATS_RUN_TMPDIR/$peer"
done
unset peer

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# need PATH...: skips the test unless each exists.
need() {
	local path
	for path; do [[ -e $path ]] || skip "$path is absent"; done
}
