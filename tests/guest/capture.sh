# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The tracer and replay on a real kernel, and a capture from one device verified on another.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
agxkit=$AGXKIT_BUILD/agxkit
capture=$TMPDIR/guest.agx

serve_patiently

"$agxkit" ioctl examples/ioctl/dispatch.ioctl

"$agxkit" trace -o "$capture" -- "$AGXKIT_BUILD/igt-tests/asahi_prime" --run-subtest between-processes
"$agxkit" replay --exact "$capture"

"$agxkit" trace -o "$capture" -- "$agxkit" run examples/bare/triangle.shader_test
"$agxkit" decode "$capture" >"$TMPDIR/decoded"
grep '^device kind=vagx' "$TMPDIR/decoded"
grep 'count=3 .*written by the GPU' "$TMPDIR/decoded"
"$agxkit" replay --exact "$capture"
"$agxkit" replay --device model --verify "$capture" | grep 'attachments: 2 within'
