# shellcheck shell=bash
# The same faults on other CPUs, in the other direction, at other rates and flow counts, and beside
# distractions. They show that the rules are general. Use as LAB_EXTRA for scenario.sh.

SCENARIOS+='softirq-cpu0|RPS sends the receive work of 4 flows to CPU 0|both CPUs
rwnd-here|this host receives with a 128 KiB buffer, RTT 1 ms|nothing (offered load is met)
sndbuf-flows|4 flows on CPU 0 with 32 KiB send buffers, RTT 1 ms|nothing (offered load is met)
loss-inbound|3% of arriving packets are dropped|nothing (offered load is met)
loss-light|the peer drops 0.5% of the packets of 2 flows|nothing (offered load is met)
htb-cap|an htb class caps 8 flows at 80 Mbit/s|nothing (offered load is met)
paced-udp|nothing: 50 Mbit/s of UDP arrives|nothing (offered load is met)
hogs-everywhere|spinners on every CPU, and a server free to move|nothing (offered load is met)
quota-workers|two workers share a quota of 0.6 CPU|nothing (offered load is met)
pinned-workers|two workers are confined to CPU 0|nothing (offered load is met)
bystander|a small send buffer, beside an unrelated spinner|nothing (offered load is met)
slow-peer|nothing here: the peer reads slowly|nothing here
'

spinner() { spawn "$PEER" taskset -c "$1" sh -c 'while :; do :; done'; }

drop_share() {  # drop_share dut|peer PER_THOUSAND
    [[ $MODE == fixed ]] || "$1" nft "table ip lab { chain input {
        type filter hook input priority 0; numgen random mod 1000 < $2 drop; }; }"
}

# As add_delay, for traffic towards the measured side.
delay_peer() {
    offload dut lab0 tso off
    offload peer lab1 gro on
    put peer /sys/class/net/lab1/gro_flush_timeout 1000000
    put peer /sys/class/net/lab1/napi_defer_hard_irqs 1000
}

setup_softirq_cpu0() {
    link
    costly_receive 5000
    put dut /sys/class/net/lab0/queues/rx-0/rps_cpus "$(pick 1 3)"
    iperf "$(pick 1 0,1)" "$(pick 1 0,1)" -R -P "$(pick 4 24)" -C cubic
}

setup_rwnd_here() {
    link
    delay_peer
    put dut /proc/sys/net/ipv4/tcp_rmem "4096 65536 $(pick 131072 8388608)"
    iperf 1 0 -R -C cubic -b 2G
}

setup_sndbuf_flows() {
    link
    add_delay
    put dut /proc/sys/net/ipv4/tcp_wmem "4096 16384 $(pick 32768 4194304)"
    iperf 1 0 -C cubic -P 4 -b 900M
}

setup_loss_inbound() {
    link
    delay_peer
    offload peer lab1 tso off
    drop_share dut 30
    iperf 1 0 -R -C cubic -b 500M
}

setup_loss_light() {
    link
    add_delay
    offload dut lab0 tso off
    drop_share peer 5
    iperf 0 1 -C cubic -P 2 -b 400M
}

setup_htb_cap() {
    link
    dut tc qdisc add dev lab0 root handle 1: htb default 1
    dut tc class add dev lab0 parent 1: classid 1:1 htb rate "$(pick 80mbit 5gbit)" quantum 60000
    iperf 1 0 -C cubic -P 8 -b 50M
}

setup_paced_udp() { link; iperf 1 0 -R -u -l 1200 -b "$(pick 50M 100M)" -w 200K; }

setup_hogs_everywhere() {
    link
    rpc 1 1 600
    if [[ $MODE == broken ]]; then for cpu in 0 0 1 1; do spinner $cpu; done; fi
}

setup_quota_workers() {
    link
    rpc 2 1 1000
    limit_cpu "$(pick 60000 '')"
}

setup_pinned_workers() { link; rpc 2 1 1300 taskset -c "$(pick 0 0,1)"; }

setup_bystander() {
    link
    add_delay
    put dut /proc/sys/net/ipv4/tcp_wmem "4096 16384 $(pick 65536 4194304)"
    iperf 1 1 -C cubic -b 1G
    spinner 0
}

setup_slow_peer() {
    link
    spawn "$PEER" python3 -c "import socket, time
peer = socket.create_server(('$PEER_IP', 5300)).accept()[0]
while peer.recv($(pick 20000 200000)): time.sleep(0.001)"
    await_port peer 5300
    LOAD=(python3 -c "import socket, time
peer, end = socket.create_connection(('$PEER_IP', 5300)), time.time() + $SECS
while time.time() < end: peer.sendall(bytes(65536))")
}
