# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Functions for use inside the guest. Source this file; do not run it.

vagx_debugfs=/sys/kernel/debug/dri/vagx
guest_kernel=$(sed 's/.*guest_kernel=\(\w*\).*/\1/' /proc/cmdline) # stock or debug
serve_log=/run/serve.log

# wait_for COMMAND...: repeats it until it succeeds, for a minute at most.
wait_for() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "gave up waiting for: $*" && return 1; }
		sleep 0.05
	done
}

serve_pid() { cat /run/serve.pid; }

# A process that has exited has no descriptors, even if nobody has reaped it.
has_exited() { ! compgen -G "/proc/$1/task/*/fd/*" >/dev/null; }

serve_stop() {
	[ -e /run/serve.pid ] || return 0
	kill -KILL "$(serve_pid)" 2>/dev/null || true
	wait_for has_exited "$(serve_pid)"
	rm /run/serve.pid
}

# serve_plainly [OPTION...]: replaces the daemon.
serve_plainly() {
	serve_stop
	: >$serve_log
	(
		setsid "$AGXKIT_BUILD/agxkit" serve "$@" </dev/null >>$serve_log 2>&1 &
		echo $! >/run/serve.pid
	)
	wait_for grep -q serving $serve_log
}

serve_start() { serve_plainly --strict "$@"; }

# For real scenes, which a busy host's emulation can stretch past the default timeouts.
serve_patiently() {
	echo 900000 >/sys/module/vagx/parameters/timeout_ms
	serve_start --timeout 0
}

vagx_open_up() { chmod 666 /dev/dri/renderD*; }

# vagx_load [FILE]
# shellcheck disable=SC2120 # the mutants give the argument
vagx_load() { "$BUSYBOX" insmod "${1:-/run/share/vagx.ko}" && vagx_open_up; }

vagx_unload() {
	serve_stop || return
	[ ! -e /sys/module/vagx ] || wait_for "$BUSYBOX" rmmod vagx
}

vagx_is_empty() { [ "$(cut -d' ' -f2 $vagx_debugfs/objects | sort -u)" = 0 ]; }

dumps() { compgen -G '/sys/class/devcoredump/devcd*/data'; }

# The kernel keeps one dump at a time for a device. Succeeds once there is none.
dismiss_dumps() {
	for dump in $(dumps); do echo >"$dump"; done 2>/dev/null
	! dumps >/dev/null
}

# Fails if the kernel or a program has logged a warning since the last call. Loading any
# unsigned module from outside the kernel's tree gives two, and newer libigt's path to ftrace one.
kernel_is_clean() {
	! "$BUSYBOX" dmesg -rc | grep -E '^<([0-489]|1[0-2])>' | grep -v -e 'taints kernel' -e 'tainting kernel' \
		-e 'Automounting of tracing to debugfs' && lockdep_is_on
}

# lockdep turns itself off after a report, on some taints, and when its tables fill.
lockdep_is_on() {
	[ "$guest_kernel" != debug ] || grep -q '^ *debug_locks: *1$' /proc/lockdep_stats ||
		{ echo "lockdep is off" && return 1; }
}

# kmemleak reports an object only when it has been unchanged for two scans.
kernel_has_no_leaks() {
	local control=/sys/kernel/debug/kmemleak

	[ "$guest_kernel" = debug ] || return 0
	sleep 6
	echo scan >$control && echo scan >$control && ! grep . $control
}

guest_main() {
	local status=1

	"$BUSYBOX" dmesg -c >/dev/null
	if vagx_load && serve_start; then
		if [ $# = 0 ]; then
			echo "vagx is loaded and served. Exit this shell to stop the guest."
			setsid -wc bash -i
		else
			stty -onlcr
			("$@") </dev/null
		fi
		status=$?
	fi

	vagx_unload && kernel_has_no_leaks || status=1
	kernel_is_clean || status=1
	echo $status >/run/share/status
	stty sane # waits for the output to drain
	"$BUSYBOX" reboot -f
}
