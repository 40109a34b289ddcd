# shellcheck shell=bash
# Loaded by every bats file. Each test starts in an empty folder, with the build first in PATH.

bats_require_minimum_version 1.5.0
# shellcheck source=tests/environment.sh
source "${BASH_SOURCE[0]%/*}/../environment.sh"
PATH=$BUILD:$BUILD/tests/tools:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# need PATH...: skips the test unless each exists.
need() {
	local path
	for path; do [[ -e $path ]] || skip "$path is absent"; done
}
