# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The IGT suite on vagx. Nothing may skip.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh

suite() {
	igt-tests/run "$@" | tee "$TMPDIR/igt.log"
	grep -q '^Device: vagx' "$TMPDIR/igt.log"
	grep -q '^subtests: .* 0 skipped' "$TMPDIR/igt.log"
}

mapfile -t quick < <(grep -o 'asahi_\w*' "$AGXKIT_BUILD/igt-tests/test-list.txt" | grep -v _hang)
suite "${quick[@]}"
[ "$(grep -c '^Subtest .*: SUCCESS' "$TMPDIR/igt.log")" -ge 200 ]

serve_start --timeout 3
suite asahi_hang

serve_start --reorder 1
suite asahi_barriers asahi_sync
