"""Hardware counters, profiles and GPUs."""

from .writing import Tool, each, through_ts

_EVENTS = ["cycles", "instructions", "cycles:k", "dTLB-load-misses"]
_PERF = [f"CPU{cpu},{{r3000000000}},,{event}" for event in _EVENTS for cpu in range(64)]
_PCM_CORE = ["EXEC", "IPC", "FREQ", "AFREQ", "L3MISS", "L2MISS", "C0res%", "TEMP", "INST", "ACYC"]
_PCM_FIGURES = 4 * ",{r2:.2f}" + 2 * ",{r9:.2f}" + ",{r99:.2f},45" + 2 * ",{r3000:.2f}"
_CHANNELS = [f"Ch{n}{way}" for n in range(8) for way in ("Read", "Write")]
_FUNCTIONS = "main;serve;handle_@;parse_{r30};decode_{r40};tcp_sendmsg;copy_{r20}"
COUNTERS = {
    "perf stat CSV": Tool(each("{t:6d}.001000000,@,100{r9999:07d},100.00,,\n", _PERF), "", ","),
    "perf stat": Tool(
        each(
            "{t:6d}.001000000 @     #  {r3:.2f}  insn per cycle  ({r99:.2f}%)\n",
            (row.replace(",", "      ") for row in _PERF),
        ),
        "#           time CPU                    counts unit events\n",
    ),
    "perf stat JSON": Tool(
        each(
            '{{"interval" : {t}.001000000, @, "event-runtime" : 100{r9999:07d}, '
            '"pcnt-running" : 100.00, "metric-value" : "{r3:.6f}", "metric-unit" : "GHz"}}\n',
            (
                f'"cpu" : "{cpu}", "counter-value" : "{{r3000000000}}.000000", "unit" : "", '
                f'"event" : "{event}"'
                for event in _EVENTS
                for cpu in range(64)
            ),
        ),
        delimiter=",",
    ),
    "perf stat metrics": Tool(
        each("{t:6d}.001000000 S0-D0-C@  2 {p30:9.1f}% {p9:9.1f}% {p20:9.1f}% {rest:9.1f}%\n", 32),
        "#   time core  cpus    retiring    bad speculation    frontend bound    backend bound\n",
    ),
    "toplev": Tool(
        each(
            "{t}.001000000,@,{r40:.1f},% Slots,,,0.0,25.0,,\n",
            (f"C{n},{node}" for n in range(32) for node in ("Frontend_Bound", "Backend_Bound")),
        ),
        "Timestamp,CPUs,Area,Value,Unit,Description,Sample,Stddev,Multiplex,Bottleneck,Idle\n",
        ",",
    ),
    "perf iostat": Tool(
        each("{t:6d}.000000000 0000:@" + 4 * " {r9000:20d}" + "\n", [16, 64, 96]),
        "#    time    port   Inbound Read(MB)  Inbound Write(MB)  Outbound Read(MB)  "
        "Outbound Write(MB)\n",
    ),
    "pcm CSV": Tool(
        "{day:s},{clock:s}.000" + 65 * _PCM_FIGURES + "\n",
        "System,System" + 10 * ",System" + each(10 * ",Core@ (Socket 0)", 64) + "\n"
        "Date,Time" + 65 * each(",@", _PCM_CORE) + "\n",
        ",",
    ),
    "pcm": Tool(
        " Core (SKT) | UTIL | IPC  | CFREQ | L3MISS | L2MISS | L3HIT | L2HIT | TEMP\n\n"
        + each(
            "  @   0   {r1:.2f}   1.{r99:02d}   3.00  {r900:4d} K  {r90:4d} M   0.33   0.20   40\n",
            64,
        )
        + "\n"
    ),
    "pcm-memory CSV": Tool(
        "{day:s},{clock:s}.000" + 32 * ",{r9000:8.2f}" + "\n",
        "," + each(16 * ",SKT@", 2) + "\nDate,Time" + 2 * each(",@", _CHANNELS) + "\n",
        ",",
    ),
    "pcm-memory": Tool(
        "|--   Socket  0   --||--   Socket  1   --|\n"
        + each(
            2 * "|-- Mem Ch  @: Reads (MB/s): {r9000:8.2f} --|"
            + "\n"
            + 2 * "|--            Writes(MB/s): {r9000:8.2f} --|"
            + "\n",
            8,
        )
    ),
    "pcm-numa": Tool(
        "Time elapsed: 1000 ms\n"
        "Core | IPC  | Instructions | Cycles  |  Local DRAM accesses | Remote DRAM Accesses\n"
        + each("  @   0.50   {r2000:4d} M   {r3000:4d} M   {r9000:4d} K   {r900:4d} K\n", 64)
    ),
    "pcm-pcie": Tool(
        "Skt,PCIRdCur,RFO,CRd,DRd,ItoM,PRd,WiL\n" + each("@" + 7 * ",{r9000000}" + "\n", 2),
        "Update every 1 seconds\n",
        ",",
    ),
    "pcm-iio CSV": Tool(
        "Socket,Root Port,Name,Part,IB write,IB read,OB read,OB write\n"
        + each("Socket0,,IIO Stack 2 - PCIe1,Part@" + 4 * ",{r900000000}" + "\n", 8),
        delimiter=",",
    ),
    "turbostat": Tool(
        "Core\tCPU\tAvg_MHz\tBusy%\tBzy_MHz\tTSC_MHz\tIPC\tIRQ\tC1%\tC6%\n"
        + each(
            "@\t@\t{r2000}\t{r70:.2f}\t3{r99:03d}\t2000\t{r2:.2f}\t{r9000}\t{r9:.2f}\t{r20:.2f}\n",
            ["-", *range(64)],
        )
    ),
    "PerfSpect": Tool(
        each("{unix},0,@,,{r3:.4f},{r99:.4f},{r3:.4f},{r9:.4f}\n", 64),
        "TS,SKT,CPU,CID,CPU operating frequency (in GHz),CPU utilization %,CPI,"
        "giga_instructions_per_sec\n",
        ",",
    ),
    "AMD uProf": Tool(
        ",".join(8 * ["{r40:.2f}"]) + "\n",
        "AMDuProfPcm Report\nPackage-0,,,,Package-1,,,\n"
        + ",".join(2 * [each("Mem Ch-@ RdBw (GB/s),Mem Ch-@ WrBw (GB/s),", "AB")[:-1]])
        + "\n",
        ",",
    ),
    "folded stacks": Tool(each(f"server;{_FUNCTIONS} 1{{r99}}\n", 50)),
    "perf script": Tool(
        each(
            "server  900/9@ [00{r9}] {t}.{r999999:06d}:   250000 cycles:\n"
            "\tffffffff81a0{r9999:04d} copy_{r20}+0x1{r9} ([kernel.kallsyms])\n"
            "\tffffffff81b01234 tcp_sendmsg+0x2c ([kernel.kallsyms])\n"
            "\t    55d0c0a1{r99:04d} handle_@+0x40 (/usr/bin/server)\n"
            "\t    55d0c0a01000 serve+0x91 (/usr/bin/server)\n"
            "\t    55d0c0a00100 main+0x20 (/usr/bin/server)\n\n",
            range(10, 50),
        )
    ),
    "nvidia-smi dmon": Tool(
        "# gpu    pwr  gtemp  mtemp     sm    mem    enc    dec   mclk   pclk\n"
        "# Idx      W      C      C      %      %      %      %    MHz    MHz\n"
        + 5
        * each("    @ {r700:6d} {r80:6d}      - {r99:6d} {r60:6d}      0      0   2619   1980\n", 8)
    ),
    "nvidia-smi CSV": Tool(
        each("{day:s} {clock:s}.00@, @, {r99} %, {r60} %, {r80000} MiB, {r700:.2f} W\n", 8),
        "timestamp, index, utilization.gpu [%], utilization.memory [%], memory.used [MiB], "
        "power.draw [W]\n",
        ",",
    ),
    "dcgmi dmon": Tool(
        each("GPU @     {r1:.3f}   {r1:.3f}   {r1:.3f}   {r900000000}   {r900000000}\n", 8),
        "#Entity   GRACT   SMACT   DRAMA   PCITX   PCIRX\nID\n",
    ),
}
COUNTERS["perf stat | ts"] = through_ts(COUNTERS["perf stat"])
