# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# vagx as an administrator meets it: naming, the daemon's device and loading.
set -euxo pipefail
# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
agxkit=$AGXKIT_BUILD/agxkit

# fails_with TEXT COMMAND...
fails_with() {
	if "${@:2}" 2>"$TMPDIR/error"; then return 1; fi
	grep "$1" "$TMPDIR/error"
}

# The guest's first render node is vgem's.
"$agxkit" info | grep '^device  *vagx'
fails_with 'its driver is vgem' "$agxkit" info --device /dev/dri/renderD128
fails_with 'is for the model' "$agxkit" info --strict --device /dev/dri/renderD129

# `sim` hides both real nodes, even behind a link.
"$agxkit" info --device model | grep '^device  *the model'
[ "$("$agxkit" sim ls /dev/dri)" = renderD128 ]
ln -sf /dev/dri/renderD129 "$TMPDIR/link"
fails_with 'No such file' "$agxkit" sim "$agxkit" info --device "$TMPDIR/link"

fails_with 'already has a daemon' "$agxkit" serve
[ "$(stat -c %a /dev/vagx)" = 600 ]

# A client's waiver covers the rules that it names, and only that client.
sed 's/stream_end=0x10000002c/stream_end=0x100000010/' examples/ioctl/dispatch.ioctl >"$TMPDIR/short"
AGXKIT_WAIVE=read-ahead,stream-end "$agxkit" ioctl "$TMPDIR/short"
fails_with 'status' "$agxkit" ioctl "$TMPDIR/short"
fails_with 'status' env AGXKIT_WAIVE=read-ahead,stream "$agxkit" ioctl "$TMPDIR/short"
[ "$(grep -c 'broken rule stream-end' "$serve_log")" = 2 ]
grep "no rule's in AGXKIT_WAIVE" "$serve_log"

serve_start --soft-faults
"$agxkit" info | grep '^soft_faults  *1'

# With no alias, nothing can load it on behalf of a device.
[ "$(grep -ac alias= /run/share/vagx.ko)" = 0 ]

vagx_unload
fails_with 'not loaded' "$agxkit" serve
fails_with 'No such file' vagx_is_empty
vagx_load

# The checks that follow every script do see an object, a warning and a lockdep that is off.
vagx_is_empty
(vagx_debugfs=$TMPDIR && printf 'vms 0\njobs 10\n' >"$TMPDIR/objects" && ! vagx_is_empty)
kernel_is_clean
for warning in 'a planted warning' 'Disabling lock debugging due to kernel taint'; do
	echo "<4>$warning" >/dev/kmsg
	if kernel_is_clean; then exit 1; fi
done
if [ "$guest_kernel" = debug ]; then
	sed 's/\(debug_locks: *\)1/\10/' /proc/lockdep_stats >"$TMPDIR/stats"
	"$BUSYBOX" mount --bind "$TMPDIR/stats" /proc/lockdep_stats
	trap '"$BUSYBOX" umount /proc/lockdep_stats' EXIT
fi
if guest_kernel=debug kernel_is_clean; then exit 1; fi
