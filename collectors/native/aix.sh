system=AIX

describe() {
    show lparstat -i
    show smtctl
    show no -a
    show schedo -F -a
    for adapter in `tool lsdev -C -c adapter -S a -F name | grep '^ent[0-9]'`; do
        show lsattr -El "$adapter"
        for queues in `tool lsattr -El "$adapter" -F attribute | awk '/^(queues_[rt]x|[rt]x_que_num)$/'`; do
            show lsattr -Rl "$adapter" -a "$queues"
        done
    done
    for interface in `tool lsdev -C -c if -S a -F name | grep '^en[0-9]'`; do
        show lsattr -El "$interface"
    done
    for level in `tool netstat -v | awk '$2 == "NIC" && $3 ~ /^[RT]X/ { print $1 }'`; do
        show bindintcpu -q "$level"
    done
}

snapshot() {
    # This is entstat -d for every adapter in use, the members of an EtherChannel included.
    show netstat -v
    show vmstat -i
}

start_samplers() {
    sample mpstat mpstat -w
    sample lparstat lparstat
}
