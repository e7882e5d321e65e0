# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The IGT suite on vagx, as the chip that is named or as a G13G. Nothing may skip.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh

suite() {
	igt-tests/run "$@" | tee "$TMPDIR/igt.log"
	grep -q '^Device: vagx' "$TMPDIR/igt.log"
	grep -q '^subtests: .* 0 skipped' "$TMPDIR/igt.log"
}

chip=--chip=${1:-G13G}

serve_start "$chip"
mapfile -t quick < <(grep -o 'asahi_\w*' "$AGXKIT_BUILD/igt-tests/test-list.txt" | grep -v _hang)
suite "${quick[@]}"
[ "$(grep -c '^Subtest .*: SUCCESS' "$TMPDIR/igt.log")" -ge 200 ]

serve_start "$chip" --timeout 3
suite asahi_hang

serve_start "$chip" --reorder 1
suite asahi_barriers asahi_queue asahi_sync

# The driver reports the daemon's chip, and the tests then write that chip's launches.
serve_start --chip G14C
"$AGXKIT_BUILD/agxkit" info | grep '^gpu  *G14C'
suite asahi_params asahi_cdm

"$BUSYBOX" dmesg | grep -c 'IGT. add ignored dmesg regex: asahi'
