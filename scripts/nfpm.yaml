# The Debian package. scripts/release sets the variables.
name: leadfoot
arch: ${ARCH}
version: ${VERSION}
section: devel
priority: optional
maintainer: Leadfoot maintainers
description: |
  energy meter for the garbage collector of Go programs
  Leadfoot pairs a power meter's readings with the GC phases of an unmodified
  Go program, governs the CPU frequency during collection, and runs A/B
  experiments on the result.
contents:
  - {src: "${STAGE}/leadfoot", dst: /usr/bin/leadfoot, expand: true, file_info: {mode: 0755}}
  - {src: "${STAGE}/leadfoot.1.gz", dst: /usr/share/man/man1/leadfoot.1.gz, expand: true}
  - {src: "${STAGE}/completion.bash", dst: /usr/share/bash-completion/completions/leadfoot, expand: true}
  - {src: "${STAGE}/completion.zsh", dst: /usr/share/zsh/vendor-completions/_leadfoot, expand: true}
  - {src: "${STAGE}/completion.fish", dst: /usr/share/fish/vendor_completions.d/leadfoot.fish, expand: true}
  - {src: scripts/leadfoot-monitor.service, dst: /usr/lib/systemd/system/leadfoot-monitor.service, file_info: {mode: 0644}}
  - {dst: /etc/leadfoot, type: dir, file_info: {mode: 0755}}
  - {src: "${STAGE}/doc", dst: /usr/share/doc/leadfoot, expand: true, type: tree}
