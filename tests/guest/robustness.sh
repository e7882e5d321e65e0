# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The daemon or the device going away, and an unprivileged client.
set -euo pipefail
"$AGXKIT_BUILD/tests/guest/vagx-robustness"
