#!/usr/bin/env bash
# Watch one lab run with sysstat, nmon, perf, iperf3 and narrows at once.
#
#   crosscheck.sh DIR
#
# DIR gets each tool's own output and narrows' capture, with "lab" as the host's name. Compare:
#
#   CROSSCHECK=DIR pytest tests/linux/test_crosscheck.py
#
# Needs what scenario.sh needs, and sysstat, nmon, perf and narrows on PATH.
set -euo pipefail

SAMPLES=6 # one a second, taken inside the load's steady part

watch_load() { # watch_load DIR LOAD...
    cd "$1"
    shift
    export LC_ALL=C TZ=UTC
    hostname lab
    narrows record -o run.narrows --force -- "$@" -i 1 --json --logfile iperf3.json >/dev/null &
    local recorder=$!
    until [[ $(ss -Htn state established) ]]; do
        kill -0 "$recorder" 2>/dev/null || exit 1
        sleep 0.1
    done
    nmon -F run.nmon -s 1 -c $((SAMPLES + 2)) >/dev/null
    sleep 2 # nmon first runs its inventory commands
    sar -o sa.bin -u ALL -P ALL -n DEV,TCP -w 1 $SAMPLES >sar.txt &
    mpstat -P ALL 1 $SAMPLES >mpstat.txt &
    perf stat -a -I 1000 --interval-count $SAMPLES -x, -e context-switches -o perf.csv &
    wait "$recorder"
    wait
    sadf -d sa.bin -- -u ALL -P ALL -n DEV,TCP -w >sadf.txt
    # nmon's inventory lists mounts, addresses and serial numbers.
    sed -i '/^BBBP,/{/^BBBP,[0-9]*,lscpu/!d}; /^JFS/d' run.nmon
}

if [[ ${1:-} == --inside ]]; then
    watch_load "${@:2}"
    exit
fi
[[ $# == 1 ]] || { echo "usage: crosscheck.sh DIR" >&2; exit 2; }
for tool in sar sadf mpstat nmon perf narrows; do
    command -v $tool >/dev/null || { echo "crosscheck.sh: $tool is not installed" >&2; exit 2; }
done
mkdir -p "$1"
self=$(realpath "$0")
rm -f "$1"/{sa.bin,iperf3.json} # both tools append
LAB_SECONDS=$((SAMPLES + 6)) exec "${self%/*}/scenario.sh" softirq-one-cpu broken -- \
    unshare --uts "$self" --inside "$(realpath "$1")"
