#!/bin/sh
# How this experiment was made. Never make it again: it stands for what users have
# on their disks. It is simulated. Only the plan has format 2; the recordings have format 1.
# It ran in /srv/demo, which held leadfoot and a copy of sleep.
set -eu
export LEADFOOT_CONFIG_DIR=config
ab() { ./leadfoot ab -o experiment --board sim:pi4 --seed 1 --warmup 0 --arm GOGC=400 --rounds "$1" -- ./sleep 0.02; }
ab 3
# The plan grows by a round, and the experiment resumes.
sed -i 's/"rounds": 3/"rounds": 4/' experiment/plan.json
ab 4
