# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A fault leaves a core dump. tests/test_vm.py reads these on the host, as a developer would.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh

# The kernel keeps one dump at a time for a device. Writing to it dismisses it.
dumps() { compgen -G '/sys/class/devcoredump/devcd*/data'; }
no_dump() { ! dumps >/dev/null; }

# dump NAME MEGABYTES
dump() {
	for old in $(dumps); do echo >"$old"; done
	wait_for no_dump
	"$AGXKIT_BUILD/tests/guest/fault" "$2"
	cat "$(dumps)" >"$TMPDIR/dump"
	gzip -1 <"$TMPDIR/dump" >"/run/share/$1.dump.gz"
}

dump small 0
dump large 80
