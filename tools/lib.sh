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

# debian_download FOLDER ARCHITECTURE SUITE APT_ARGUMENT...: runs apt-get in a new folder, with its
# own sources and state. It checks signatures, and leaves the host's alone.
debian_download() (
	rm -rf "$1"
	mkdir -p "$1"/{lists,archives}/partial
	cd "$1" || exit
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $3 main" \
		>sources.list
	apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::State=$1" -o Dir::State::status=/dev/null -o "Dir::Cache=$1"
		-o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Debug::NoLocking=1
		-o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
	"${apt[@]}" update && "${apt[@]}" "${@:4}"
)

# An installed llvm-spirv decides the version; otherwise apt's newest does.
llvm_version() {
	local found
	found=$(compgen -G '/usr/bin/llvm-spirv-[0-9]*' || apt-cache pkgnames llvm-spirv- 2>/dev/null)
	grep -o '[0-9]*$' <<<"$found" | sort -n | tail -n 1 || true
}

# packages_for apt|dnf GROUP...: the packages of those groups of tools/packages, one to a line.
packages_for() {
	awk -v manager="$1" -v groups=" ${*:2} " -v llvm="$(llvm_version)" '
		{ name = manager == "apt" ? $2 : $3; sub(/LLVM/, llvm, name) }
		index(groups, " " $1 " ") && name != "-" { print name }' \
		"$(dirname "${BASH_SOURCE[0]}")/packages"
}
