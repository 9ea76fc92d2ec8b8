system=SunOS

describe() {
    show kstat -p -m cpu_info
    echo '$ echo ::interrupts -d | mdb -k'
    echo '::interrupts -d' | env PATH="$tools" mdb -k 2>&1
}

snapshot() {
    show kstat -p -c net
    show kstat -p -c mib2
}

start_samplers() {
    sample mpstat mpstat
    sample intrstat intrstat
    sample cpustat cpustat -c PAPI_tot_cyc,PAPI_tot_ins,sys
    # Tracing locks slows the host a little, so it is kept short.
    start lockstat lockstat -kCI -D 20 sleep 5
}
