# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# agxkit doctor passes on vagx, and blames the right rung for what the driver is made to do.
set -euxo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
parameters=/sys/module/vagx/parameters

doctor() {
	"$AGXKIT_BUILD/agxkit" doctor --step-timeout 900 -o "$TMPDIR/doctor.tar.gz" "$@" |
		tee "$TMPDIR/report"
}

# stops_at RUNG OUTCOME EXPLANATION
stops_at() {
	if doctor --no-capture; then return 1; fi
	grep '^rung' "$TMPDIR/report" | tail -n 1 | grep "^rung  *$1 .* $2$"
	grep "$3" "$TMPDIR/report"
}

serve_stop
stops_at empty-submit refused 'serve. is not running'

# Tracing would double the slow process starts.
echo 900000 >$parameters/timeout_ms
serve_plainly --timeout 0
doctor --no-capture
grep '^device: .*vagx' "$TMPDIR/report"
grep '^probe .* pass$' "$TMPDIR/report" >/dev/null

echo 1 >"$vagx_debugfs/inject_timeout"
stops_at empty-submit timeout 'No shader was involved'

echo 3 >"$vagx_debugfs/inject_fault"
stops_at compute-links fault 'not after a Stream Link'

echo Y >$parameters/noop
stops_at compute-store wrong 'the smallest kernel'
