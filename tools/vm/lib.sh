# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the scripts use its variables
# What the guest's scripts share. Source this file; do not run it.

top=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tools/lib.sh
. "$top/tools/lib.sh"

build=$(realpath -m "${AGXKIT_BUILD:-$top/build}")

# The guest has the build's architecture. A cross-build names the root of its libraries.
arch=$HOSTTYPE sysroot=
[ ! -L "$build/sysroot" ] || arch=aarch64 sysroot=$(readlink "$build/sysroot")
case $arch in
x86_64) debian_arch=amd64 flavour=amd64 ;;
aarch64) debian_arch=arm64 flavour=arm64-16k ;;
*) die "vagx's guest and checkers need an x86-64 or arm64 host" ;;
esac
root=$("$top/tools/test-root" kernel "kernel-$arch")

headers_field() { dpkg-query --admindir "$root/var/lib/dpkg" -W -f "\${$1}" "linux-headers-$flavour"; }

# Debian's kernel, as `uname -r` names it, and what we keep of it between checkouts.
release=$(headers_field Depends | grep -oP 'linux-headers-\K\S+')
kernel_cache=$(cache_dir)/kernel-$release
mkdir -p "$kernel_cache" "$build"

# Runs a command with the root's own compiler, which is the one that built the kernel. It sees
# the checkout as /mnt/top, the build folder as /mnt/build and the kernel cache as /mnt/cache.
in_chroot() {
	# shellcheck disable=SC2016 # the inner shell expands these
	as_root unshare --mount sh -ec '
		root=$1 user=$2
		mount -t proc proc "$root/proc"
		mount -t tmpfs tmpfs "$root/mnt"
		shift 2
		for name in top build cache; do
			mkdir "$root/mnt/$name"
			mount --bind "$1" "$root/mnt/$name"
			shift
		done
		exec chroot --userspec "$user" "$root" env -i HOME=/ PATH=/usr/bin:/usr/sbin "$@"' \
		sh "$root" "$(id -u):$(id -g)" "$top" "$build" "$kernel_cache" "$@"
}

# once NAME FUNCTION: runs the function in a new $kernel_cache/NAME, unless it has succeeded before.
once() (
	flock 9
	[ ! -e "$kernel_cache/$1/.complete" ] || exit 0
	rm -rf "${kernel_cache:?}/$1"
	mkdir "$kernel_cache/$1"
	cd "$kernel_cache/$1" || exit
	"$2" >&2
	touch .complete
) 9>"$kernel_cache/$1.lock"

# Unpacks here the version of a package that goes with the root's kernel headers.
unpack_package() {
	local version
	version=$(headers_field Version)
	say "downloading $1 $version"
	in_chroot env -C "/mnt/cache/${PWD##*/}" \
		apt-get -qq -o APT::Sandbox::User=root download "$1=$version"
	dpkg-deb -x ./*.deb package
	rm ./*.deb
}

fetch_stock() {
	unpack_package "linux-binary-$release:$debian_arch"
	mv "package/usr/lib/modules/$release/vmlinuz" .
	rm -r package
}

# unpack_source TAR_ARGUMENT...
unpack_source() {
	unpack_package "linux-source-$(cut -d. -f1,2 <<<"$release")"
	tar -xf package/usr/src/linux-source-*.tar.xz --strip-components 1 "$@"
	rm -r package
}

fetch_source() { unpack_source --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/boot/dts'; }

fetch_checkpatch() {
	unpack_source --wildcards '*/scripts/*checkpatch*' '*/scripts/spelling.txt'
}

build_debug() {
	local make=(in_chroot make -s -C /mnt/cache/source O=/mnt/cache/debug
		KBUILD_KCONFIG=/mnt/cache/debug/Kconfig.all)

	[ "$arch" = x86_64 ] || die "the KASAN kernel is configured for x86-64 only"
	say "building a KASAN and lockdep kernel (15 processor-minutes, once)"
	cat ../source/Kconfig "$top/tools/vm/Kconfig.debug" >Kconfig.all
	"${make[@]}" KCONFIG_ALLCONFIG=/mnt/top/tools/vm/debug.config allnoconfig
	if grep '^CONFIG' "$top/tools/vm/debug.config" | grep -vxFf .config; then
		die "the kernel's configuration dropped the options above"
	fi
	"${make[@]}" -j "$(nproc)" bzImage modules
}

# Debian's modules that the guest needs, numbered in the order in which they load.
fetch_modules() {
	local count=10 name

	add_module() {
		local file dependency
		if compgen -G "*-$1.ko" >/dev/null; then return; fi
		file=$(find "$root/usr/lib/modules/$release/kernel" -name "${1//[-_]/[-_]}.ko.xz")
		for dependency in $(in_chroot modinfo -F depends "${file#"$root"}" | tr , ' '); do
			add_module "$dependency"
		done
		count=$((count + 1))
		xz -dc "$file" >"$count-$1.ko"
	}
	for name in 9p 9pnet_virtio drm_gpuvm drm_shmem_helper gpu-sched vgem; do
		add_module "$name"
	done
}

# make_module KERNEL OUTPUT [ARG...]: runs Kbuild on kernel/. OUTPUT is in the build folder.
make_module() {
	local tree=/usr/lib/modules/$release/build output=$2

	[ "$1" = stock ] || tree=/mnt/cache/$1
	shift 2
	mkdir -p "$build/$output"
	in_chroot make -s -j "$(nproc)" -C "$tree" M=/mnt/top/kernel MO="/mnt/build/$output" \
		KCFLAGS=-Werror W=1 CONFIG_DEBUG_INFO_BTF_MODULES= "$@" >&2
}
