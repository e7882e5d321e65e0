# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Random ioctls must harm neither vagx nor the shim, and both must give the same answers.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
random=("$AGXKIT_BUILD/tests/guest/random-ioctls" "${AGXKIT_SEED:-1}" "${AGXKIT_RANDOM_IOCTLS:-10000}")

serve_start --timeout 0.2 --reorder 1
"${random[@]}" >"$TMPDIR/vagx"
"$AGXKIT_BUILD/agxkit" sim --timeout 0.2 -- "${random[@]}" >"$TMPDIR/shim" 2>/dev/null
diff "$TMPDIR/vagx" "$TMPDIR/shim" | head -n 40
sort "$TMPDIR/vagx" | uniq -c

# They got past the checks often enough to mean something.
[ "$(grep -c 'SUBMIT ok' "$TMPDIR/vagx")" -gt 100 ]
[ "$(grep -c 'VM_BIND ok' "$TMPDIR/vagx")" -gt 100 ]
