# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The tracer and replay on a real kernel, and a capture from one device verified on another.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
agxkit=$AGXKIT_BUILD/agxkit
capture=$TMPDIR/guest.agx

serve_patiently

"$agxkit" trace -o "$capture" -- "$agxkit" ioctl examples/ioctl/dispatch.ioctl
"$agxkit" replay --device model --verify "$capture" | grep 'other bytes: identical'

# What the real kernel refuses, and a write that only reading the buffer finds.
"$agxkit" trace -o "$capture" -- "$AGXKIT_BUILD/traced-client" overread
zstd -dc "$capture" >"$TMPDIR/plain"
grep -ac hunter2- "$TMPDIR/plain"
if grep -ac hunter2-h "$TMPDIR/plain"; then exit 1; fi
"$agxkit" trace -o "$capture" -- "$AGXKIT_BUILD/traced-client" by_read
zstd -dc "$capture" | grep -ac written-by-the-case

"$agxkit" trace -o "$capture" -- "$AGXKIT_BUILD/igt-tests/asahi_prime" --run-subtest between-processes
"$agxkit" replay --exact "$capture"

"$agxkit" trace -o "$capture" -- "$agxkit" run examples/bare/triangle.shader_test
"$agxkit" decode "$capture" >"$TMPDIR/decoded"
grep '^device kind=vagx' "$TMPDIR/decoded"
grep 'count=3 .*written by the GPU' "$TMPDIR/decoded"
"$agxkit" replay --exact "$capture"
"$agxkit" replay --device model --verify "$capture" | grep 'attachments: 2 within'
