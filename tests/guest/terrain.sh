# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Our stack draws a small terrain through vagx. tests/test_vm.py compares it with llvmpipe's.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
script=/run/share/terrain.shader_test

serve_patiently

# The example's probes hold only at its own size and detail.
sed -e '/ probe /d' -e 's/^SIZE .*/SIZE 160 90/' -e 's/^\(uniform float detail\) .*/\1 20/' \
	examples/terrain.shader_test >$script
"$AGXKIT_BUILD/agxkit" run $script --png "$TMPDIR/terrain.png" 2>&1 | tee "$TMPDIR/output"
grep -q 'device: .*vagx' "$TMPDIR/output"
cp "$TMPDIR/terrain.png" /run/share
