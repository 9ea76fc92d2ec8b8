"""What a pair of runs shows that neither does alone: one thing changed, and throughput followed."""

from narrows.analyzers.comparison.result import Comparison

# How the differences that belong to one part of a host begin, and what that part is called.
_PARTS = (("memory ", "the memory"), ("socket link ", "the interconnect"), ("PCI ", "PCIe"))


def explanation(result: Comparison) -> str:
    changed = [item for item in result.differences if not item.what.startswith("label ")]
    if not result.significant or not changed or any(item.group == "load" for item in changed):
        return ""
    for start, part in _PARTS:
        if all(item.what.startswith(start) for item in changed):
            return (
                f"Only {part} differs between the inputs, so that is the likely limit of the "
                "slower run."
            )
    if len(changed) > 1:
        return ""
    (only,) = changed
    return f"The one known difference is {only.what}: {only.before} → {only.after}."
