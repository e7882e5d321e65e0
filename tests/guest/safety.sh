# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# vagx stands in for a Mac's GPU: from under `sim`, no ioctl may reach it.
set -euxo pipefail
agxkit=$AGXKIT_BUILD/agxkit reach=$AGXKIT_BUILD/tests/guest/reach node=/dev/dri/renderD129
ways=(libc syscall)
[ "$HOSTTYPE" != x86_64 ] || ways+=(i386)

# each_way ANSWER LAUNCHER...
each_way() {
	for way in "${ways[@]}"; do
		[ "$("${@:2}" "$reach" "$way" $node)" = "$1" ]
		[ "$("$reach" send $node "${@:2}" "$reach" "$way" socket)" = "$1" ]
		[ "$("${@:2}" "$reach" "$way" 7 7<$node)" = "$1" ]
	done
}

each_way reached env
each_way refused "$agxkit" sim --
"$reach" send $node "$agxkit" sim -- "$reach" libc socket 2>&1 | grep 'descriptor of a real GPU'

ways=(syscall)
each_way refused setpriv --bounding-set -sys_admin "$agxkit" sim --
each_way refused "$agxkit" sim -- "$agxkit" sim --chip G13D -- "$agxkit" trace --
each_way refused env "LD_PRELOAD=$AGXKIT_BUILD/userspace/shim/libagxkit-shim.so"

# With no way to keep it from this GPU, nothing runs.
for command in "sim touch $TMPDIR/ran" "info --device model"; do
	# shellcheck disable=SC2086 # several words
	if "$reach" without-seccomp "$agxkit" $command 2>"$TMPDIR/error"; then exit 1; fi
	grep 'will not start.*real GPU' "$TMPDIR/error"
done
[ ! -e "$TMPDIR/ran" ]

# `ioctl` finds a job's fault on a kernel driver too, and knows whether the script has checked it.
sed 's/words=\[0x400 1\]/words=[0x400 7]/; /^READ/d; s/status=1/status=-5/' \
	examples/ioctl/dispatch.ioctl >"$TMPDIR/checked"
"$agxkit" ioctl "$TMPDIR/checked"
sed '/SYNC_FILE_INFO/d' "$TMPDIR/checked" >"$TMPDIR/unchecked"
sed 's/ syncs=\[{handle=done}\]//; /^SYNCOBJ/d' "$TMPDIR/unchecked" >"$TMPDIR/unfenced"
for script in unchecked unfenced; do
	if "$agxkit" ioctl "$TMPDIR/$script" 2>"$TMPDIR/error"; then exit 1; fi
	grep 'SUBMIT: its job failed with EIO' "$TMPDIR/error"
done

# So does `trace`, for a program.
trace=("$agxkit" trace -o "$TMPDIR/faulty.agx" -- "$AGXKIT_BUILD/tests/guest/faulty")
"${trace[@]}" fault check fault check
if "${trace[@]}" fault fault check 2>"$TMPDIR/error"; then exit 1; fi
grep 'submit 1 failed with EIO' "$TMPDIR/error"

# With no sysfs vagx counts as hardware, on which a script with no memory does not run.
sed '/^WRITE/d' "$TMPDIR/checked" >"$TMPDIR/empty"
# shellcheck disable=SC2016 # the inner shell expands it
as_hardware=(unshare -m sh -c '"$BUSYBOX" mount -t tmpfs none /sys && exec "$@"' sh "$agxkit" ioctl)
if "${as_hardware[@]}" "$TMPDIR/empty" >"$TMPDIR/calls" 2>"$TMPDIR/error"; then exit 1; fi
grep 'would fault a real GPU' "$TMPDIR/error"
[ ! -s "$TMPDIR/calls" ]
AGXKIT_DANGEROUS=1 "${as_hardware[@]}" "$TMPDIR/empty"

# shellcheck source=tools/vm/guest.sh
. tools/vm/guest.sh
wait_for dismiss_dumps
