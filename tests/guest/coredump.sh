# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A fault leaves a core dump. tests/test_vm.py reads these on the host, as a developer would.
set -euo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh

# dump NAME MEGABYTES
dump() {
	wait_for dismiss_dumps
	"$AGXKIT_BUILD/tests/guest/fault" "$2"
	cat "$(dumps)" >"$TMPDIR/dump"
	gzip -1 <"$TMPDIR/dump" >"/run/share/$1.dump.gz"
}

dump small 0
dump large 80
