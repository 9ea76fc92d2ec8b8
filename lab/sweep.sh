#!/usr/bin/env bash
# Record an iperf3 sweep whose limit moves, as samples/sweep was recorded.
#
#   sweep.sh DIR [SWEEP_OPTIONS...]
#
# The peer's 64 KiB window and 1 ms of RTT hold one connection to about 430 Mbit/s, so few
# connections are limited by the socket buffer. More of them meet a shaper at 1.5 Gbit/s.
# Needs what scenario.sh needs, and narrows on PATH.

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    set -euo pipefail
    (($#)) || { echo "usage: sweep.sh DIR [SWEEP_OPTIONS...]" >&2; exit 2; }
    LAB_EXTRA=$0 LAB_SECONDS=${LAB_SECONDS:-4} exec "$(dirname "$0")/scenario.sh" moving broken -- \
        narrows sweep --vary conns=1,2,3,6,12 --repeat 2 -o "$@" --
fi

SCENARIOS+='moving|a small window, then a shaper|the same
'

setup_moving() {
    link
    add_delay
    put peer /proc/sys/net/ipv4/tcp_rmem "4096 65536 65536"
    dut tc qdisc add dev lab0 root tbf rate 1500mbit burst 512k latency 20ms
    iperf 0 1 -C cubic -P '{conns}'
}
