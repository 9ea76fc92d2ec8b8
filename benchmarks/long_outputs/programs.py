"""The logs of runtimes and of load tools."""

from .writing import Tool, each

_IPERF_SUM = (
    '"start":\t{last}.000177,\n"end":\t{t}.000177,\n"seconds":\t1.0000{r999999999999:012d},\n'
    '"bytes":\t11{r999999:06d},\n"bits_per_second":\t9{r9999999:07d}.{r999999999:09d},\n'
    '"retransmits":\t{r3},\n"omitted":\tfalse,\n"sender":\ttrue'
)
_IPERF_STREAM = '"socket":\t@,\n"snd_cwnd":\t{r3000000},\n"rtt":\t{r900},\n' + _IPERF_SUM
_IPERF_INTERVAL = (
    '{{\n"streams":\t['
    + each("{{\n" + _IPERF_STREAM + "\n}}, ", [5, 7])[:-2]
    + '],\n"sum":\t{{\n'
    + _IPERF_SUM
    + "\n}}\n}}"
)
_IPERF_START = '{"connected": [{"socket": 5}, {"socket": 7}], "test_start": {"protocol": "TCP"}}'
PROGRAMS = {
    "JVM GC log": Tool(
        "[{t}.100s][info][gc,start    ] GC({t}) Pause Young (Normal) (G1 Evacuation Pause)\n"
        "[{t}.150s][info][gc,phases   ] GC({t})   Evacuate Collection Set: {r40:.1f}ms\n"
        "[{t}.150s][info][gc,heap     ] GC({t}) Eden regions: {r900}->0({r900})\n"
        "[{t}.150s][info][gc          ] GC({t}) Pause Young (Normal) (G1 Evacuation Pause) "
        "1{r900:03d}M->{r900}M(4096M) {r50:.3f}ms\n",
        "[0.010s][info][gc] Using G1\n",
    ),
    "Go gctrace": Tool(
        "gc {t} @{t}.100s 2%: {r1:.3f}+{r9:.1f}+{r1:.3f} ms clock, {r1:.2f}+{r9:.1f}/{r9:.1f}/"
        "{r9:.1f}+{r1:.3f} ms cpu, {r99}->{r99}->{r50} MB, 99 MB goal, 0 MB stacks, 8 P\n"
    ),
    "jstat": Tool(
        "{t:13d}.0   0.00 {r99:6.2f} {r99:6.2f} {r60:6.2f}  97.10  91.00 {c3:6d} {t:6d}.000"
        "     0    0.000 {t:6d}.000\n",
        "Timestamp         S0     S1     E      O      M     CCS    YGC     YGCT    FGC    FGCT"
        "     GCT\n",
    ),
    "JMeter samples": Tool(
        50 * "{unix}{r999:03d},{r90},GET /item,200,OK,Users 1-{r50},text,true,,{r9000},120,50,50\n",
        "timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success,"
        "failureMessage,bytes,sentBytes,grpThreads,allThreads\n",
        ",",
    ),
    "vegeta CSV": Tool(
        50 * "{unix}{r999999999:09d},200,{r90000000},0,{r9000},,,,{t},GET,http://lab/,\n", "", ","
    ),
    "vegeta JSON": Tool(
        50 * '{{"attack":"","seq":{t},"code":200,"timestamp":"{day:s}T{clock:s}.{r999999:06d}Z",'
        '"latency":{r90000000},"bytes_out":0,"bytes_in":{r9000},"error":"","body":null}}\n',
        delimiter=",",
    ),
    "Gatling log": Tool(
        50 * "REQUEST\t\titem\t{unix}{r400:03d}\t{unix}5{r99:02d}\tOK\t \n",
        "RUN\tShop\tshop\t1772500000000\t \t3.9.5\n",
        "\t",
    ),
    "sysbench": Tool(
        "[ {t}s ] thds: 16 tps: 9{r99:05.2f} qps: 18{r999:06.2f} (r/w/o: 12{r999:06.2f}/"
        "3{r999:06.2f}/1{r999:06.2f}) lat (ms,95%): {r40:.2f} err/s: 0.00 reconn/s: 0.00\n",
        "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\nNumber of threads: 16\n",
        ending="SQL statistics:\n    transactions:    @000 (950.00 per sec.)\n",
    ),
    "pgbench": Tool(
        "progress: {t}.0 s, 4{r999:05.1f} tps, lat {r9:.3f} ms stddev {r4:.3f}, 0 failed\n",
        "pgbench (15.8)\n",
        ending="number of clients: 32\nduration: @ s\n"
        "tps = 4500.000000 (without initial connection time)\n",
    ),
    "iperf3": Tool(
        each(
            "[ @] {last}.00-{t}.00 sec  1{r99:02d} MBytes  9{r99:02d} Mbits/sec  0  3.1 MBytes\n",
            [5, 7],
        )
        + "[SUM] {last}.00-{t}.00 sec  2{r99:02d} MBytes  1.{r99:02d} Gbits/sec  0\n- - - - - -\n",
        "Connecting to host lab, port 5201\n[ ID] Interval  Transfer  Bitrate  Retr  Cwnd\n",
    ),
    "iperf3 JSON": Tool(
        _IPERF_INTERVAL.replace("\n", "\n\t\t\t\t"),
        '{\n\t"start":\t' + _IPERF_START + ',\n\t"intervals":\t[',
        joint=", ",
        ending='],\n"end": {"sum_received": {"end": @, "bytes": 1, "bits_per_second": 95e6}}\n}\n',
    ),
    "iperf3 JSON stream": Tool(
        '{{"event":"interval","data":' + "".join(_IPERF_INTERVAL.split()) + "}}\n",
        '{"event":"start","data":' + _IPERF_START + "}\n",
        ",",
    ),
    "iperf 2": Tool(
        each("[  @] {last}.0000-{t}.0000 sec  1{r99:02d} MBytes   9{r99:02d} Mbits/sec\n", [1, 2])
        + "[SUM] {last}.0000-{t}.0000 sec  2{r99:02d} MBytes  1.{r99:02d} Gbits/sec\n",
        "Client connecting to lab, TCP port 5001\n"
        + each("[  @] local 10.0.0.1 port 3726@ connected with 10.0.0.2 port 5001\n", [1, 2])
        + "[ ID] Interval       Transfer     Bandwidth\n",
        ending="[SUM] 0.0000-@.0000 sec  900 GBytes  1.50 Gbits/sec\n",
    ),
    "iperf 2 CSV": Tool(
        each(
            "20260303{t:06d},10.0.0.1,5223@,10.0.0.2,5001,@,{last}.0-{t}.0,"
            "11{r999999:06d},9{r9999999:07d}\n",
            [1, 2],
        ),
        delimiter=",",
    ),
}
