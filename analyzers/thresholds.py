"""Every threshold behind a verdict, with its reason. Shares are 0 to 1."""

# Paced tools finish a little under their target, because of start-up and the last buffer.
OFFERED_MET = 0.97
# A recording shorter than this is mostly start-up: slow start, cold caches, rising clocks.
SHORTEST_RUN = 2.0
# Fewer packets a second than this is a login session or monitoring, not a load.
BACKGROUND_PACKETS = 200.0
# Likewise for disks, in bytes a second: logs and the capture itself.
BACKGROUND_DISK_BYTES = 1e6
# A port or disk with less than this share of the busiest one's traffic is not carrying the load.
MINOR_TRAFFIC = 0.2
# With less than this share of the busiest one's, a flow or a memory channel is idle.
IDLE_TRAFFIC = 0.02

# Queueing delay climbs steeply past 90%, and a saturated CPU seldom reads a flat 100%.
FULL = 0.90
# Below this nothing waits for long. Between it and FULL, the evidence does not decide.
ROOMY = 0.75
# A limit should be full in most samples, not only on average.
MOSTLY = 0.5

# A sender's own packets put up to 60% softirq on its CPU. Past this, the interrupts are the load.
INTERRUPT_BOUND = 0.75
# With no such sender, a full CPU belongs to whichever work takes more than half of it.
INTERRUPT_MAJORITY = 0.5
# When the other CPUs do this much interrupt work too, moving it gains little.
INTERRUPTS_SPREAD = 0.6
# Where interrupt time is not split out, a CPU with this many times the usual count is their home.
INTERRUPT_HOME = 4.0
# A good hash over many flows keeps the hottest ring within 1.5 times an even share.
RING_SKEW = 1.5

# A thread that is runnable this much of the time always has work to do.
ALWAYS_RUNNABLE = 0.85
# Ordinary wake-ups cost a few percent of waiting. A quarter means that something else has the CPU.
STARVED = 0.25
# Operators treat 10% steal as a fault; at twice that it outweighs tuning inside the guest.
STEAL_SUSPECT = 0.10
STEAL_CERTAIN = 0.20
# Shares of quota periods that ran out. An occasional one hurts latency, not throughput.
THROTTLED_SUSPECT = 0.2
THROTTLED_CERTAIN = 0.5

# Counted with framing, a full port reads 95% or more; clocks and TCP's probing take the rest.
LINE_RATE = 0.95
# A rate this far past a physical ceiling proves the ceiling wrong, as it often is in a VM.
IMPOSSIBLE = 1.15
# Below this share of a port's bit rate, packets this small cost far more than their bytes.
SMALL_PACKET = 400.0
# Time paused by the link partner that would show in a benchmark.
PAUSED = 0.05
# Pause frames a second that matter when the port's speed, and so their length, is unknown.
PAUSE_FRAMES = 100.0

# Share of packets dropped or sent again. One in a thousand already halves a fast TCP flow.
DROPS_SUSPECT = 0.001
DROPS_CERTAIN = 0.01
# One lost segment puts several out of order, so a receiver needs more before it infers loss.
OUT_OF_ORDER = 0.02
# Rate times round trip reaches only part of a buffer, since its size includes bookkeeping.
WINDOW_FILLED = 0.5
# A round trip this many times its shortest is time in a queue, which more window only lengthens.
QUEUEING_DELAY = 10.0

# The published guidance for HyperTransport; queues on later links build at about the same use.
LINK_HURTS = 0.60
LINK_CERTAIN = 0.75
# The lowest use at which a published case lost throughput to a socket link.
LINK_SUSPECT = 0.40
# Random placement on two sockets sends half the misses away; near that, nothing is local by design.
REMOTE_HEAVY = 0.40
# Share of cycles stalled on memory past which a faster core would mostly wait faster.
STALLED = 0.40
# Network code runs at 1 to 2 cycles an instruction. Above this it waits, though not on what.
HIGH_CPI = 3.0
# At this many, nine cycles in ten do no work, and "the CPUs are full" would be the wrong answer.
STALLED_CPI = 6.0
# DRAM sustains 70 to 85% of its peak: refresh, page misses and turning the bus take the rest.
MEMORY_ACHIEVABLE = 0.78
# Interleaved channels carry much the same. One with this many times the mean is not interleaved.
CHANNEL_SKEW = 1.5
# Share of accesses that must close a bank's page first, past which banks limit before the bus.
BANK_CONFLICTS = 0.40
# A multiplexed counter that ran for less than this is mostly extrapolation.
THIN_COVERAGE = 0.5

# Shares of busy time spent spinning. Healthy network loads stay under a tenth.
LOCK_SUSPECT = 0.20
LOCK_CERTAIN = 0.35
# A disk's busy time reads low between back-to-back requests, so waiting tasks must confirm it.
DISK_BUSY = 0.75

# Two tools' figures for one quantity may differ by headers and timing, but not by more.
SOURCES_AGREE = 0.10
