# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For a cross-build: the shim on the guest's processor and page size, which qemu-user cannot give it.
set -euo pipefail
sim=("$AGXKIT_BUILD/agxkit" sim --strict --)

grep -m 1 '^KernelPageSize: *16 kB' /proc/self/smaps
for name in buffer fence hint path poll process; do "${sim[@]}" "$AGXKIT_BUILD/test-shim-$name"; done
"${sim[@]}" igt-tests/run asahi_{gem,mmap,prime,bind,timestamps,sync}

read -ra arguments </run/share/random_ioctls.answers
"$AGXKIT_BUILD/agxkit" sim --timeout 0.2 --allow-faults -- \
	"$AGXKIT_BUILD/tests/guest/random-ioctls" "${arguments[@]}" >"$TMPDIR/answers" 2>/dev/null
cp "$TMPDIR/answers" /run/share/sim.answers
