# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Helpers shared by the set-up scripts. Source this file; do not run it.

say() { printf 'agxkit: %s\n' "$*" >&2; }

die() {
	say "$@"
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Downloads and roots that outlive a checkout.
cache_dir() { echo "${AGXKIT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/agxkit}"; }

test_root_dir() { echo "$(cache_dir)/trixie"; }

# The host's own Debian mirror, so that a proxy or a local mirror is respected.
debian_mirror() {
	local mirror=${AGXKIT_MIRROR:-}

	if [ -z "$mirror" ] && command -v apt-get >/dev/null; then
		# shellcheck disable=SC2016 # apt expands $(REPO_URI)
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	fi
	mirror=${mirror:-http://deb.debian.org/debian}
	echo "${mirror%/}"
}
