"""Whether a command may go on in a run folder that has been used."""

from collections.abc import Sequence

from gp_strategies.errors import InputError
from gp_strategies.runs.experiment import Task
from gp_strategies.storage.run_folder import RunFolder
from gp_strategies.validation.outcome import Outcome


def is_a_finished_repeat(folder: RunFolder, kind: str, tasks: Sequence[Task], errors: list[str]) -> bool:
    """Refuses to replace results: `evolve` may only add stocks, and `run` keeps old tasks' folders."""
    if not folder.started:
        return False
    old = folder.manifest()
    before, now = [entry.folder for entry in old.tasks], [task.name for task in tasks]
    kept = list(filter(folder.has, before))
    if "evolve" in (old.kind, kind) and kept:
        cap = folder.record(kept[0], Outcome).settings.validation.shuffles if old.finished else None
        if set(kept) - set(now) or (old.finished and cap != tasks[0].settings.validation.shuffles):
            raise InputError(
                f"{folder.path} holds a run with other prices, settings or seed, which is never "
                "overwritten. Choose another --out."
            )
    return old.finished and kept == before == now and old.errors == errors
