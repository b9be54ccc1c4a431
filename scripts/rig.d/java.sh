# Sourced by scripts/rig for -java: adds Debian's arm64 JVM to the guest, as /usr/bin/java.

# fetch_java archives the JVM, with only what a small program needs of it, as $1/java.cpio.
fetch_java() {
	local apt=$1/apt root=$1/root jre home deb
	mkdir -p "$root"/{usr/bin,usr/lib} "$apt"/{lists/partial,cache/archives/partial,debs}
	: >"$apt/status"
	echo "rig: fetching Debian's arm64 JVM (about 50 MB, once)" >&2
	private_apt apt-get update -qq >&2 || true
	jre=$(dependency default-jre-headless openjdk-) &&
		(cd "$apt/debs" && private_apt apt-get download -qq "$jre" libc6 libgcc-s1 libstdc++6 zlib1g >&2) ||
		unavailable "apt's sources did not give Debian's arm64 JVM. On Debian, with a network, run: scripts/rig -java on"
	for deb in "$apt"/debs/*.deb; do dpkg-deb -x "$deb" "$root"; done
	home=$(cd "$root" && echo usr/lib/jvm/java-*-openjdk-arm64)
	home=${home##* }
	ln -s "/$home/bin/java" "$root/usr/bin/java"
	rm -rf "$root"/usr/share "$root"/usr/lib/*/gconv "$root"/{,usr/}lib/ld-linux-aarch64.so.1 "$root/$home"/{legal,man}
	chmod -R a+rX "$root"
	(cd "$root" && find . -mindepth 1) | archive "$root" >"$1/java.cpio"
	rm -rf "$root" "$apt"
}

# pack_java archives the JVM, and the tests' Java program as the host's javac compiles it.
pack_java() (
	type javac &>/dev/null || die "-java needs javac. Run: sudo apt-get install default-jdk-headless"
	local jvm
	jvm=$cache/java-$(declare -f fetch_java | digest)
	exec 8>"$cache/java-lock" && flock 8
	once "$jvm" fetch_java >&2
	cat "$jvm/java.cpio"
	mkdir -p "$work/java/opt/targets"
	javac --release 11 -d "$work/java/opt/targets" internal/test/testjvm/Churn.java
	chmod -R a+rX "$work/java"
	(cd "$work/java" && find . -mindepth 1) | archive "$work/java"
)
