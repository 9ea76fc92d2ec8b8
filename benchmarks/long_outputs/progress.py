"""What load tools print while they run."""

from .writing import Tool, each

_IPERF_UDP = "{last:3d}.00-{t}.00   sec  1{r9:04.1f} MBytes   9{r9:04.1f} Mbits/sec"
_LOCUST_RULE = "--------|" + 76 * "-" + "|-------|-------------|-------|-------|--------\n"
_LOCUST_TIMES = "{r2:.0f}(0.00%) | {r40:6d} {r9:7d} {r900:7d} {r40:6d} | {r900:7.2f} {r2:11.2f}\n"
PROGRESS = {
    "iperf -e": Tool(
        each(
            "[  @] {last}.0000-{t}.0000 sec  1{r99:02d} MBytes   9{r99:02d} Mbits/sec  "
            "{r999}/0 {r9:10d} {r3000:8d}K/{r900}({r200}) us  {r900000}\n",
            [1, 2],
        )
        + "[SUM] {last}.0000-{t}.0000 sec  2{r99:02d} MBytes  1.{r99:02d} Gbits/sec  "
        "{r1999}/0 {r19:10d}\n",
        "Client connecting to lab, TCP port 5001 with pid 900 (2 flows)\n"
        + each("[  @] local 10.0.0.1 port 3726@ connected with 10.0.0.2 port 5001\n", [1, 2])
        + "[ ID] Interval     Transfer    Bandwidth    Write/Err  Rtry    Cwnd/RTT(var)   NetPwr\n",
        ending="[SUM] 0.0000-@.0000 sec  900 GBytes  1.50 Gbits/sec  90000/0  900\n",
    ),
    "iperf3 UDP": Tool(
        "[  5] " + _IPERF_UDP + "  {r1:.3f} ms  {r20}/8{r999:03d} (0.{r99}%)  \n",
        "Accepted connection from 10.0.0.1, port 45254\n"
        "[  5] local 10.0.0.2 port 5201 connected to 10.0.0.1 port 44844\n"
        "[ ID] Interval           Transfer     Bitrate         Jitter    Lost/Total Datagrams\n",
    ),
    "redis-benchmark": Tool(
        4
        * (
            "\r" + 70 * " " + "\rGET: rps=9{r9999:06.1f} (overall: 95{r99:05.1f}) "
            "avg_msec={r1:.3f} (overall: 0.3{r99:02d})"
        ),
        ending="\r====== GET ======\n  @00000 requests completed in @.00 seconds\n"
        "  50 parallel clients\n  3 bytes payload\n\nSummary:\n"
        "  throughput summary: 95040.00 requests per second\n",
    ),
    "memtier": Tool(
        "[RUN #1 {r99}%, {t:3d} secs]  4 threads: {c90000:11d} ops, {r90000:7d} (avg:   45"
        "{r999:03d}) ops/sec, {r4:.2f}MB/sec (avg: 1.{r99:02d}MB/sec), {r2:5.2f} (avg:  1.00) "
        "msec latency\r",
        "[RUN #1] Preparing benchmark client...\n[RUN #1] Launching threads now...\n",
        ending="\n\n4         Threads\n50        Connections per thread\n@         Seconds\n\n"
        "ALL STATS\nType      Ops/sec   Hits/sec  Misses/sec  Avg. Latency   KB/sec\n"
        "Totals   45000.00       0.00    40000.00       1.00000  1900.00\n",
    ),
    "fio status": Tool(
        "Jobs: 4 (f=4): [m(4)][{r99:.1f}%][r=3{r99:02d}MiB/s,w=1{r99:02d}MiB/s]"
        "[r=8{r9:.1f}k,w=3{r9:.1f}k IOPS][eta {left:s}]\n",
        "a: (g=0): rw=randrw, bs=(R) 4096B-4096B, ioengine=libaio, iodepth=8\nfio-3.33\n"
        "Starting 4 processes\n",
        ending="a: (groupid=0, jobs=4): err= 0: pid=7100: Tue Mar  3 10:28:27 2026\n"
        "  read: IOPS=85.0k, BW=350MiB/s (367MB/s)(119TiB/356400001msec)\n"
        "  write: IOPS=35.0k, BW=150MiB/s (157MB/s)(51TiB/356400001msec)\n",
    ),
    "k6": Tool(
        "\nrunning ({gone:s}), {r50:02d}/50 VUs, {c900} complete and 0 interrupted iterations\n"
        "default   [ {r99:3d}% ] {r50:02d}/50 VUs  {gone:s}/99h0m0s\n",
        "     execution: local\n        script: load.js\n\n"
        "     scenarios: (100.00%) 1 scenario, 50 max VUs, 99h0m30s max duration:\n"
        "              * default: 50 looping VUs for 99h0m0s (gracefulStop: 30s)\n\n",
        ending="\n    http_req_duration..............: avg=9.05ms min=5.26ms med=8.26ms\n"
        "    http_reqs......................: @000   900.007418/s\n"
        "    iterations.....................: @000   450.003709/s\n",
    ),
    "uperf": Tool(
        "Txn2 {c2:10.2f}GB / {t:3d}.{r99:02d}(s) = {r9:8.2f}Gb/s {r190000:11d}op/s\n",
        "Starting 4 threads running profile:echo ...   0.00 seconds\n",
    ),
    "uperf -R": Tool(
        "timestamp_ms:{unix}{r9:03d}.{r9999:04d} name:Txn2 nr_bytes:{c900000000} nr_ops:{c90000}\n",
        "Starting 4 threads running profile:echo ...   0.00 seconds\n",
    ),
    "JMeter": Tool(
        "summary +  2{r9999:04d} in 00:00:30 =  8{r99:04.1f}/s Avg: {r90:5d} Min: {r9:5d} Max: "
        "{r900:5d} Err: {r9:5d} (0.0{r9}%) Active: 50 Started: 50 Finished: 0\n"
        "summary = {c50000:6d} in {clock:s} =  8{r99:04.1f}/s Avg: {r90:5d} Min:     1 Max:   900 "
        "Err: {c9:5d} (0.0{r9}%)\n",
        "Creating summariser <summary>\nStarting standalone test @ 2026 Mar 3 01:06:40 UTC\n",
    ),
    "Locust": Tool(
        f"Type     {'Name':76} # reqs      # fails |    Avg     Min     Max    Med |   req/s  "
        f"failures/s\n{_LOCUST_RULE}"
        + each("GET      @ {c900:7d}     " + _LOCUST_TIMES, (f"{n:76}" for n in ("/", "/item")))
        + f"{_LOCUST_RULE}         {'Aggregated':76} {{c1800:7d}}     {_LOCUST_TIMES}\n",
        "[2026-03-03 01:06:40,199] lab/INFO/locust.main: Starting Locust 2.49.0\n",
    ),
    "Locust history": Tool(
        "{unix},50,,Aggregated,{r900:.6f},{r2:.6f}"
        + 11 * ",{r90}"
        + ",{c900},{c2},{r20},{r20:.15f},{r2:.15f},{r900:.14f},512.0\n",
        "Timestamp,User Count,Type,Name,Requests/s,Failures/s,50%,66%,75%,80%,90%,95%,98%,99%,"
        "99.9%,99.99%,100%,Total Request Count,Total Failure Count,Total Median Response Time,"
        "Total Average Response Time,Total Min Response Time,Total Max Response Time,"
        "Total Average Content Size\n",
        ",",
    ),
    "ping": Tool(
        "64 bytes from 10.0.0.2: icmp_seq={t} ttl=64 time={r9:.3f} ms\n",
        "PING 10.0.0.2 (10.0.0.2) 56(84) bytes of data.\n",
        ending="\n--- 10.0.0.2 ping statistics ---\n"
        "@ packets transmitted, @ received, 0% packet loss, time @000ms\n"
        "rtt min/avg/max/mdev = 0.012/4.500/8.999/2.598 ms\n",
    ),
}
