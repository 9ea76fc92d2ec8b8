"""How busy some CPUs were through the run."""

import pandas as pd

from narrows.analyzers.view import View
from narrows.model.metrics import ALL


def busy_history(view: View, cpus: list[int]) -> "pd.Series[float] | None":
    """Their mean at each sample; with no CPUs named, the source's own total."""
    names = [str(cpu) for cpu in cpus] or [ALL]
    idle = view.history("cpu.idle", names)
    if idle is None:
        return None
    waiting = view.history("cpu.iowait", names)
    ticked = 1 - (idle if waiting is None else idle.add(waiting, fill_value=0)) / len(names)
    scheduled = view.history("cpu.scheduled", names)
    return (ticked if scheduled is None else scheduled / len(names)).clip(0, 1)
