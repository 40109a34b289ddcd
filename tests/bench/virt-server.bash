# shellcheck shell=bash disable=SC2034

# serve_guest CPUS: enters a temporary folder, where a server runs until the script ends. Sets `ports`
# to the arguments for QEMU.
serve_guest() {
	work=$(mktemp -d)
	cd "$work" || return
	ports=$("$BUILD/trace-cmd" virt-server --channels channels --dom vm -c "$1" --print qemu)
	# With its default clock, the server would use this machine's tracefs.
	"$BUILD/trace-cmd" virt-server --channels channels -C mono -d . >server.log 2>&1 &
	server=$!
	trap 'kill "$server"; wait "$server"; rm -rf "$work"' EXIT
	until grep -qs '^listening on' server.log; do
		kill -0 "$server"
		sleep 0.1
	done
}
