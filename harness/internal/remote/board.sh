# This is the only text that a shell on the board gets. It says what the board is, takes the right build of Leadfoot
# unless it has a good copy, and becomes that. Leadfoot joins these lines with semicolons and puts them in single
# quotes for any login shell. So each line is a whole command, without single quotes, backslashes or exclamation marks.
#
# Every read has a time limit, so that nothing stays behind if the other side stops answering.
say() { echo; echo leadfoot-board: "$@"; }
sum() { sha256sum <"$1" | cut -c1-64; }
clean() { rm -f "$part"; }
# The fifth byte of an executable is 1 on a 32-bit system, whose kernel may still have 64 bits.
say machine $(uname -sm) $(od -An -j4 -N1 -tu1 /bin/sh)
set -- $(timeout 8 head -n 1)
test $# = 3 || exit
digest=$1 left=$2 piece=$3
copies=${XDG_CACHE_HOME:-$HOME/.cache}/leadfoot/copies
program=$copies/$digest/leadfoot
part=$program.$$.tmp
trap clean EXIT
trap exit HUP PIPE TERM
test "$digest" = installed && { program=$(command -v leadfoot) || { say none; exit; }; left=0; }
test -x "$program" && test "$left" -gt 0 && test "$(sum "$program")" = "$digest" && left=0
test "$left" = 0 || { LC_ALL=C mkdir -p "$copies/$digest" || { say unstored; exit; }; }
take() { test "$left" -lt "$piece" && piece=$left; say more; LC_ALL=C timeout 8 head -c "$piece" >>"$part"; }
while test "$left" -gt 0; do take || { say unstored; exit; }; left=$((left - piece)); done
test -e "$part" && { test "$(sum "$part")" = "$digest" || { say damaged; exit; }; }
keep() { chmod 755 "$part" && LC_ALL=C sync "$part" && mv -f "$part" "$program"; }
test -e "$part" && { keep || { say unstored; exit; }; }
# sudo replaces HOME and PATH.
set -- "$program" lf-board "$copies" "$PATH"
test "$(id -u)" = 0 && exec "$@"
refusal=$(LC_ALL=C sudo -n true 2>&1) && exec sudo -n "$@"
say no-root $(id -un) $refusal
exec "$@"
