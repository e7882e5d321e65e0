# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Throw-away Debian roots. Source this file as root; do not run it.

top=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tools/lib.sh
. "$top/tools/lib.sh"

# root_bootstrap SUITE ROOT: a minimal system with make, git, and a user who may use sudo.
root_bootstrap() {
	PATH=$PATH:/usr/sbin debootstrap --variant=minbase --include=make,git,sudo \
		"$1" "$2" "$(debian_mirror)"
	cp /etc/hosts "$2/etc"
	echo force-unsafe-io >"$2/etc/dpkg/dpkg.cfg.d/throw-away"
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$2/etc/sudoers.d/user"
	root_run "$2" root 'useradd --create-home user; git config --system safe.directory "*"'
}

# root_run ROOT USER SCRIPT: in that user's home, with a login's environment. The root has no /sys
# and only plain devices, so it sees no GPU.
root_run() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -ec '
		mount --bind "$1" "$1"
		mount -t proc proc "$1/proc"
		mount -t devpts -o newinstance,ptmxmode=666 devpts "$1/dev/pts"
		exec chroot "$1" /usr/bin/env -i /sbin/runuser --login "$2" --shell /bin/bash \
			--command "set -euo pipefail; $3"' sh "$@" </dev/null
}
