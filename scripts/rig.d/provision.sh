# Sourced by scripts/rig: gets the emulator, and builds the guest's system from
# Debian's packages. Those are unpacked into the cache and never installed.

host_packages=(qemu-system-arm device-tree-compiler cpio make xz-utils gcc-aarch64-linux-gnu)

# The guest's modules, with all that they depend on.
shipped_modules=(
	cpufreq-dt cpufreq_{userspace,ondemand,powersave,conservative} i2c-dev configfs
	industrialio{,-triggered-buffer} kfifo_buf ti-ads1015 ina2xx-adc
)
# Drivers that Debian leaves out and Raspberry Pi OS has, built unchanged.
source_modules=(iio/industrialio-{configfs,sw-trigger} iio/trigger/iio-trig-hrtimer hwmon/ina2xx)

digest() { sha256sum | cut -c1-12; }

# archive writes the files under $1 that standard input names as an initramfs.
archive() { (cd "$1" && cpio --quiet -o -H newc -R 0:0); }

have_host_tools() {
	type qemu-system-aarch64 dtc cpio make xz &>/dev/null && compgen -c aarch64-linux-gnu-gcc >/dev/null
}

install_host_tools() {
	local sudo=() install=(apt-get install -y --no-install-recommends "${host_packages[@]}")
	[ "$(id -u)" = 0 ] || sudo=(sudo -n)
	echo "rig: installing ${host_packages[*]}" >&2
	"${sudo[@]}" apt-get update -qq >&2 || true # An unrelated source may be down.
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -qq >&2 ||
		unavailable "it needs packages that could not be installed. Run: sudo ${install[*]}"
}

# private_apt runs an apt command that knows arm64, on a state of its own.
private_apt() {
	"$1" -o APT::Architecture=arm64 -o "APT::Architectures=arm64,$(dpkg --print-architecture)" \
		-o "Dir::State=$apt" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt/cache" \
		-o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# dependency prints the dependency of package $1 whose name starts with $2.
dependency() {
	private_apt apt-cache depends "$1" | sed -n "s/^ *Depends: <\?\($2[^:>]*\).*/\1/p" | head -n 1 | grep .
}

# fetch_packages unpacks the guest's packages into $1. The kernel's packages
# are renamed with every update, so their names come from the metapackages.
fetch_packages() {
	local apt=$1.apt meta image headers common kbuild source= deb files
	mkdir -p "$1" "$apt"/{lists/partial,cache/archives/partial,debs}
	: >"$apt/status"
	echo "rig: fetching Debian's $flavour kernel (up to 230 MB, once)" >&2
	private_apt apt-get update -qq >&2 || true
	# A kernel that is newer than its Debian release has its version in the metapackage's name.
	meta=$(private_apt apt-cache pkgnames linux-image- | grep -Ex "linux-image-([0-9]+\.[0-9]+-)?$flavour" | sort | tail -n 1) &&
		image=$(dependency "$meta" linux-image-) &&
		headers=linux-headers-${image#linux-image-} &&
		common=$(dependency "$headers" 'linux-headers-[^:>]*-common') &&
		kbuild=$(dependency "$headers" linux-kbuild-) &&
		{ [ ${#source_modules[@]} = 0 ] || source=$(dependency linux-source linux-source-); } &&
		(cd "$apt/debs" && private_apt apt-get download -qq "$image" "$headers" "$common" ${source:+"$source"} \
			"$kbuild:$(dpkg --print-architecture)" busybox-static libc6 >&2) ||
		unavailable "apt's sources did not give Debian's $flavour kernel. On Debian, with a network, run: scripts/rig"
	for deb in "$apt"/debs/*.deb; do
		case $deb in
		*/linux-image-*)
			dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$1" --wildcards '*/vmlinuz-*' \
				'*/drivers/cpufreq' '*/drivers/i2c' '*/drivers/iio' '*/fs/configfs'
			;;
		*/linux-source-*)
			mkdir "$1/source"
			files=("${source_modules[@]/#/$source/drivers/}")
			dpkg-deb --fsys-tarfile "$deb" | tar -xO "./usr/src/$source.tar.xz" | xz -d -T0 |
				tar -x -C "$1/source" --transform 's|.*/||' "${files[@]/%/.c}"
			;;
		*) dpkg-deb -x "$deb" "$1" ;;
		esac
	done
	sed -i "s|^include /usr/src/|include $packages/usr/src/|" "$1/usr/src/$headers/Makefile"
	rm -rf "$apt"
}

# build_system makes the kernel, device tree and base initramfs in $1.
build_system() {
	local root=$1/root headers modules name file
	headers=$(echo "$packages"/usr/src/linux-headers-*-"$flavour")
	modules=$root/lib/modules/${headers##*/linux-headers-}
	mkdir -p "$modules" "$1/module" "$root"/{bin,sbin,dev,etc,proc,sys,run,tmp,root,home/user,usr/sbin}
	echo "rig: building the guest's system" >&2
	cp "$(find "$packages" -name 'vmlinuz-*')" "$1/vmlinuz"

	qemu-system-aarch64 -M "virt,dumpdtb=$1/virt.dtb" "${machine[@]}" &>"$1/log" || die "$(cat "$1/log")"
	dtc -q -I dtb -O dts -o "$1/virt.dts" "$1/virt.dtb"
	dtc -q -i "$1" -o "$1/board.dtb" "$parts/board.dts"

	cp "$parts"/*.c "$1/module/"
	[ ${#source_modules[@]} = 0 ] || cp "$packages"/source/*.c "$1/module/"
	(cd "$1/module" && for file in *.c; do echo "obj-m += ${file%.c}.o"; done >Kbuild)
	make -s -j2 -C "$headers" M="$1/module" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules >&2
	cp "$1"/module/*.ko "$modules/"
	for name in "${shipped_modules[@]}"; do
		find "$packages" \( -name "$name.ko" -o -name "$name.ko.xz" \) -exec cp {} "$modules/" \;
	done
	find "$modules" -name '*.xz' -exec xz -d {} +

	cp "$(find "$packages" -path '*/bin/busybox')" "$root/bin/"
	ln -s busybox "$root/bin/sh"
	# A position-independent Go program needs the loader, though no library.
	cp "$(find "$packages" -type f -name ld-linux-aarch64.so.1)" "$root/lib/"
	printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/home/user:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: i2c:x:998:user user:x:1000: >"$root/etc/group"
	echo '127.0.0.1 localhost' >"$root/etc/hosts"
	chmod -R a+rX "$root"
	(cd "$root" && find . -mindepth 1) | archive "$root" >"$1/base.cpio"
	rm -rf "$root" "$1/module" "$1"/virt.* "$1/log"
}

# once makes the folder $1 with the function $2, whole or not at all.
once() {
	[ ! -d "$1" ] || return 0
	rm -rf "$1".partial*
	mkdir -p "$1.partial"
	"$2" "$1.partial"
	mv "$1.partial" "$1"
}

# provision sets $system to the folder that build_system made.
provision() {
	type apt-get dpkg-deb flock &>/dev/null || unavailable "it is built from Debian's packages. On Debian, run: scripts/rig"
	mkdir -p "$cache"
	exec 8>"$cache/lock" && flock 8
	have_host_tools || install_host_tools
	packages=$cache/packages-$({ declare -f fetch_packages && echo "$flavour" "${source_modules[@]}"; } | digest)
	once "$packages" fetch_packages
	system=$cache/system-$({
		cat "$parts"/{provision.sh,board.dts,*.c}
		echo "${machine[@]}" "$packages"/usr/src/*
		qemu-system-aarch64 -version
	} | digest)
	once "$system" build_system
	exec 8>&-
}
