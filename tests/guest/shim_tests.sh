# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The shim's own tests, on the kernel's DRM core: what they expect of the shim must hold there too.
set -euo pipefail
"$AGXKIT_BUILD/test-shim-buffer"
"$AGXKIT_BUILD/test-shim-fence"
"$AGXKIT_BUILD/test-shim-hint"
"$AGXKIT_BUILD/test-shim-path"
"$AGXKIT_BUILD/test-shim-poll"
"$AGXKIT_BUILD/test-shim-process"
