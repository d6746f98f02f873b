# Shared by the scripts: packages and the build. Source it; it sets $root.
# shellcheck shell=bash

unset CDPATH
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

say() {
	echo "$*" >&2
}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Install those of the Debian packages that are missing.
need_packages() {
	local package missing=() as_root=()

	command -v apt-get >/dev/null || return 0
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq >&2 || true
	set -- "${missing[@]}"
	missing=()
	for package; do
		if LC_ALL=C apt-cache policy "$package" | grep 'Candidate: [0-9]' >/dev/null; then
			missing+=("$package")
		else
			say "This distribution has no package $package; going on without it."
		fi
	done
	((${#missing[@]})) || return 0
	say "Installing with apt-get: ${missing[*]}"
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

name_packages() {
	say "hwmetric needs a C compiler, meson 1.0, ninja, pkg-config, flex, bison, Python 3.9 and jansson."
	say "  Fedora:   dnf install gcc meson pkgconf flex bison python3 jansson-devel"
	say "  Arch:     pacman -S gcc meson pkgconf flex bison python jansson"
	say "  openSUSE: zypper install gcc meson pkgconf flex bison python3 libjansson-devel"
	say "Function names in profiles need the headers of elfutils and libiberty, and top those of ncurses."
	say "The tests also need cmocka, pytest and a C++ compiler."
	exit 1
}

# Any arguments are further packages.
need_build_packages() {
	local tool

	need_packages gcc libc6-dev meson ninja-build pkg-config flex bison python3 libjansson-dev "$@"
	for tool in cc meson ninja pkg-config flex bison python3; do
		command -v "$tool" >/dev/null || name_packages
	done
	pkg-config --exists jansson || name_packages
}

# A build folder holds absolute paths, and is of no use once the clone has been moved or copied.
forget_if_moved() {
	local info=$1/meson-info/meson-info.json

	[[ -e $info ]] || return 0
	python3 -c 'import json, os, sys
source = json.load(open(sys.argv[1]))["directories"]["source"]
sys.exit(os.path.realpath(source) != sys.argv[2])' "$info" "$root" && return 0
	say "The source has moved, so $1 is made again"
	rm -rf "$1"
}

# build FOLDER [MESON OPTIONS] prints nothing but a line when it starts, unless it fails.
build() {
	local folder=$1 log status=0

	shift
	log=$(mktemp)
	forget_if_moved "$folder"
	if [[ ! -e $folder/build.ninja ]]; then
		say "Building in $folder"
		meson setup "$folder" "$root" "$@" >"$log" 2>&1 || status=$?
	elif (($#)); then
		meson configure "$folder" "$@" >"$log" 2>&1 || status=$?
	fi
	((status)) || ninja -C "$folder" ${TARGET:+"$TARGET"} >"$log" 2>&1 || status=$?
	((status == 0)) || cat "$log" >&2
	rm -f "$log"
	return "$status"
}
