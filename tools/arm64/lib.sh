# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the scripts use its variables
# Where the arm64 cross-build keeps its things. Source this file; do not run it.

top=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tools/lib.sh
. "$top/tools/lib.sh"

build=$(realpath -m "${AGXKIT_BUILD:-$top/build-arm64}")
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

sysroot=$(cache_dir)/arm64-$suite emulator=$(cache_dir)/qemu-user
