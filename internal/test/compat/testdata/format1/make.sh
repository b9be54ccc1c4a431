#!/bin/sh
# How these files were made, kept as a pattern for the next ones. Never make them
# again: they stand for what users have on their disks. None is from a board.
#
# It ran as root in /srv/demo, which held the .toml and .mdl files and, built with
# -trimpath, leadfoot, churn (internal/test/testtarget) and fakemeter (sampler/meter).
# To keep the files small, that leadfoot idled its simulated board for 30 ms, not 2 s.
set -eu
export LEADFOOT_CONFIG_DIR=config
mkdir -p root/proc/sys/kernel
echo 6.12.0 >root/proc/sys/kernel/osrelease
churn="./churn -workers 1 -rest 20ms"

GOGC=10 ./leadfoot run -q -o run.lfr --board sim:pi4 --seed 1 --events ebpf --policy cap:900MHz \
	--profile --metrics counts.mdl --metric assist_time -- $churn -live 12 -duration 1.2s
./leadfoot ab --plan plan.toml -o experiment

# The simulated board's meter has no clock of its own, so a fake serial one stands in.
sleep 10 | ./fakemeter serial >pty &
sleep 1
ln -s "$(cat pty)" tty
./leadfoot run -q -o serial.lfr --root root --meter 'serial:dev=tty,rail=fake meter' --idle 50ms --seed 1 -- $churn -duration 60ms
wait

# The collector's settings in force, which the first release did not record.
GOMEMLIMIT=1GiB ./leadfoot run -q -o in-force.lfr --root root --meter none --seed 1 -- $churn -duration 60ms

# Several processes, with a copy of the shell and brief (beside churn) in the folder.
./leadfoot run -q -o processes.lfr --root root --meter none --seed 1 -- ./sh -c './brief 2; ./brief 3'

# Allocations, of the target shares (internal/test/testtarget).
./leadfoot run -q -o allocators.lfr --root root --meter none --seed 1 --allocators -- ./shares -mb 20

# A JVM, copied into the folder, with a small class that allocates and then calls System.gc.
./leadfoot run -q -o jvm.lfr --root root --meter none --seed 1 -- jdk/bin/java -XX:+UseG1GC -Xmx20m Churn

# Made-up power with a hole in it, beside a run and beside a log that lacks a line.
awk 'BEGIN { print "time_s,power_w"; for (i = 0; i < 2000; i++) if (i < 150 || i > 170) print i / 100 ",3" }' >power.csv
./leadfoot run -q -o timing.lfr --root root --meter none --sync-pattern --seed 1 -- $churn -duration 60ms
./leadfoot import --recording timing.lfr --power power.csv --rail 'made-up file' --offset 8s -o pattern.lfr
GOGC=10 GODEBUG=gctrace=1 $churn -cycles 6 2>&1 | grep -v '^gc 3 ' >gc.log
./leadfoot import --gctrace gc.log --power power.csv --rail 'made-up file' --offset 1s -o log.lfr

# Made-up readings of an ADS1115 behind an ACS714.
for ma in 0 500 1000; do
	awk -v ma=$ma 'BEGIN { print "counts"; for (i = 0; i < 200; i++) print 20050 + 1.5 * ma + 10 * (i % 7 - 3) }' >${ma}mA.csv
done
LEADFOOT_CONFIG_DIR=settings ./leadfoot calibrate --meter ads1115:bus=1,sensor=acs714,volts=5.1 0mA.csv 500mA.csv 1000mA.csv
