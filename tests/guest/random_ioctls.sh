# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Random ioctls must not harm vagx. tests/test_vm.py compares its answers with the shim's.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
arguments=("${AGXKIT_SEED:-1}" "$([ "$guest_kernel" = debug ] && echo 100000 || echo 10000)")

serve_start --timeout 0.2 --reorder 1
{
	echo "${arguments[*]}"
	"$AGXKIT_BUILD/tests/guest/random-ioctls" "${arguments[@]}"
} >"$TMPDIR/answers"
cp "$TMPDIR/answers" /run/share/random_ioctls.answers
