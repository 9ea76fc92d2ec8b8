"""The Java virtual machine."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, given

_KNOBS: Knobs = {
    costs.COLLECTION: [
        Knob(
            "Raise the heap: `-Xmx{mib}m`. If it has room already and pauses are acceptable, use "
            "`-XX:+UseParallelGC`, since this collector pays for its short pauses in throughput.",
            "-Xmx",
            when=given("collector", "ZGC", "Shenandoah"),
        ),
        Knob(
            "Raise the heap: `-Xmx{mib}m`, with `-Xms` the same. If what collections leave keeps "
            "growing, it is a leak, which a heap dump shows and no heap cures.",
            "-Xmx",
        ),
        Knob("Give the JVM two to four times the heap, with `-Xmx`."),
    ],
    costs.COMPILING: [Knob("Remove `-Xint`, which turns the compiler off.", when=given("-Xint"))],
    costs.PATTERNS: [
        Knob(
            "Compile the pattern once, into a static final `Pattern`. `String.matches`, "
            "`replaceAll` and `split` compile theirs at each call."
        )
    ],
    costs.REFLECTION: [
        Knob(
            "Create Jackson's `ObjectMapper`, or the `Gson` or `JAXBContext`, once, in a static "
            "final field. Each is safe to share."
        )
    ],
    costs.ALLOCATION: [Knob("Reuse buffers and objects. JFR's allocation samples say which.")],
    Lever.PLACES: [
        Knob("Give the executor that runs the requests {value} threads.", "executor threads")
    ],
    Lever.ONWARD: [
        Knob(
            "Raise the connection pool for {callee} to {value}: its `maximumPoolSize` or "
            "`maxTotal`."
        )
    ],
    Lever.FIT_QUOTA: [Knob("Or size the JVM's threads to it: `-XX:ActiveProcessorCount={value}`.")],
    Lever.SHORTEN_LOCK: [
        Knob(
            "Shorten the `synchronized` block or the lock, or give each thread its own data, as "
            "ConcurrentHashMap and LongAdder do. In `jstack -l PID`, the BLOCKED threads name the "
            "monitor and its holder."
        )
    ],
    Lever.SHORTEN_PAUSES: [
        Knob(
            "Try `-XX:+UseZGC`, or G1 with a lower `-XX:MaxGCPauseMillis`, and a heap of at "
            "least twice what survives a collection."
        )
    ],
    Lever.SEE_CODE: [
        Knob("Profile the Java code: `jcmd PID JFR.start duration=30s filename=cpu.jfr`.")
    ],
    Lever.SEE_WAITS: [Knob("Give narrows a few thread dumps taken under load: `jstack -l PID`.")],
}
_NEEDLESS = {
    r"System\.gc": Knob(
        "Remove the calls of `System.gc()`, or start the JVM with `-XX:+DisableExplicitGC`. If "
        "direct buffers depend on them, use `-XX:+ExplicitGCInvokesConcurrent`."
    ),
    r"Metadata": Knob(
        "Classes fill the metaspace. Raise `-XX:MetaspaceSize` and `-XX:MaxMetaspaceSize`, and "
        "find "
        "what keeps loading them with `jcmd PID VM.classloader_stats`.",
        "-XX:MaxMetaspaceSize",
    ),
    r"Heap (Inspection|Dump)|Diagnostic|JvmtiEnv": Knob(
        "Stop the tool that asks for these GC runs, such as `jmap -histo:live` or `jcmd GC.run`."
    ),
}
_SIGNS = (
    Sign(
        costs.COLLECTION,
        r"^G1[A-Z]|^PS(Promotion|ParallelCompact)|^[ZX](Mark|Relocate)|^(DefNew|MarkSweep)",
    ),
    # Pattern's own methods compile. Its inner classes, its lambdas and Matcher do the matching.
    Sign(costs.PATTERNS, r"java[./]util[./]regex[./]Pattern[.:;]+(?!lambda|match|split)[\w<]"),
    Sign(
        costs.REFLECTION,
        r"jackson[./]databind[./](introspect[./](?!Annotated(Method|Field|Constructor)\b)|"
        r"(de)?ser[./]\w+(Factory|Builder)\b)|ReflectiveTypeAdapterFactory[.:;]|"
        r"sun[./]reflect[./](generics|annotation)|java[./]lang[./]Class\W+\w*(Declared|Record)",
    ),
    Sign(costs.SERIALISING, r"fasterxml[./]jackson|google[./]gson|java[./]io[./]Object(In|Out)put"),
    Sign(costs.LOGGING, r"qos[./]logback|[./]log4j[./]|java[./]util[./]logging"),
    Sign(costs.EXCEPTIONS, r"fill_in_stack_trace|[fF]illInStackTrace|^BacktraceBuilder"),
    Sign(costs.COMPRESSION, r"java[./]util[./]zip[./](De|In)flater"),
    Sign(costs.SPINNING, r"SpinPause|TrySpin"),
    Sign(costs.COPYING, r"_(dis|con)joint_arraycopy"),
)

PROGRAMS = [
    Known(
        "jvm",
        "the JVM",
        "java",
        _KNOBS,
        _SIGNS,
        locking=r"ObjectMonitor::|Parker::",
        needless_collections=_NEEDLESS,
        perf_map="Record as root, which names a running JVM's code. Start a job that exits with "
        "`-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`.",
    )
]
