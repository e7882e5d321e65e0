# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Stock Mesa runs ten of piglit's tessellation scripts through vagx.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
# shellcheck source=tools/lib.sh
. tools/lib.sh
scripts=$(test_root_dir)/usr/lib/$HOSTTYPE-linux-gnu/piglit/tests/spec/arb_tessellation_shader
tracing=/sys/kernel/tracing

serve_patiently
echo 1 >$tracing/events/vagx/vagx_job_done/enable
for name in sanity quads isoline isoline-no-tcs barrier-patch tcs-tes-patch tes-primitiveid \
	tess_with_geometry tes-read-texture vs-tes-tessinner-tessouter-inputs-tris; do
	echo "$name"
	: >$tracing/trace
	tools/in-root shader_runner "$scripts/execution/$name.shader_test" -auto -fbo |
		grep '"result": "pass"'

	# Mesa falls back to llvmpipe in silence, and does not notice a fault.
	grep 'vagx_job_done:.* error=0' $tracing/trace
	if grep 'error=-' $tracing/trace; then exit 1; fi
done
echo 0 >$tracing/events/vagx/vagx_job_done/enable
