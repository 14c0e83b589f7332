"""A run folder's report: the comparison of its tasks, and a page for each."""

from pathlib import Path

import pandas as pd

from gp_strategies.files import write_atomically
from gp_strategies.output.charts import tables
from gp_strategies.output.comparison.section import section
from gp_strategies.output.report.pages import result_page
from gp_strategies.output.report.rendering import SHARED_SCRIPT, render, script
from gp_strategies.output.report.repeating import as_preset
from gp_strategies.runs.summary import compare, grid_keys
from gp_strategies.storage.run_folder import Manifest, RunFolder
from gp_strategies.storage.tables import read_csv
from gp_strategies.validation.outcome import Outcome

REPORT = "report.html"
MOST_GROUPS_DRAWN = 60
MOST_DETAILED_PAGES = 20
COARSE_BUCKETS = 150  # so that a large experiment's pages take less room than its tables


def write_run_report(folder: RunFolder) -> Path:
    """Write `report.html` from the folder alone. It is the task's own page if there is only one."""
    manifest = folder.manifest()
    if len(manifest.tasks) == 1:
        outcome = folder.load(manifest.tasks[0].folder, Outcome, with_paths=False)
        notes = [*outcome.notes, *(f"No result for {error}" for error in manifest.errors)]
        page = result_page(outcome.model_copy(update={"notes": notes}), manifest.command)
    else:
        _write_task_pages(folder, manifest)
        page = _comparison_page(folder, manifest)
    folder.write(REPORT, page.encode(errors="replace"))
    return folder.path / REPORT


def _write_task_pages(folder: RunFolder, manifest: Manifest) -> None:
    """Only those that are missing, or older than their result or than the script that draws them."""
    folder.write(SHARED_SCRIPT, script().encode())
    buckets = tables.BUCKETS if len(manifest.tasks) <= MOST_DETAILED_PAGES else COARSE_BUCKETS
    for task, point in ((entry.folder, entry.point) for entry in manifest.tasks):
        page = folder.path / task / REPORT
        with folder.intact(task):
            sources = (folder.path / task / "result.json", folder.path / SHARED_SCRIPT)
            changed = max(source.stat().st_mtime_ns for source in sources)
        if not page.exists() or page.stat().st_mtime_ns < changed:
            outcome = folder.load(task, Outcome, with_paths=False)
            write_atomically(
                page, result_page(outcome, manifest.command, shared=True, buckets=buckets, point=point)
            )


def _comparison_page(folder: RunFolder, manifest: Manifest) -> str:
    with folder.intact("summary.csv"):
        summary = read_csv(folder.path / "summary.csv")
        summary["folder"] = [entry.folder for entry in manifest.tasks]
    keys = grid_keys(summary)
    summary["point"] = [", ".join(str(entry.point.get(key)) for key in keys) for entry in manifest.tasks]
    groups = {
        name: _spread(summary, column)
        for name, column in (("symbols", "symbol"), ("points", "point"), ("seeds", "seed"))
        if summary[column].nunique() > 1
    }
    drawn = {name: rows.to_dict("list") for name, rows in groups.items() if len(rows) <= MOST_GROUPS_DRAWN}
    lead = float(summary["sharpe_lead"].median())
    settings = folder.record(manifest.tasks[0].folder, Outcome).settings
    comparison, bands = section(summary, folder)
    return render(
        "experiment",
        drawn | bands | tables.histogram(summary["sharpe_lead"].tolist(), lead, f"Median: {lead:+.2f}"),
        manifest=manifest,
        summary=summary,
        keys=", ".join(keys),
        preset=as_preset(settings, keys),
        trading=None if any(key.startswith("trading.") for key in keys) else settings.trading,
        groups=groups,
        comparison=comparison,
        drawn=drawn,
        tested=summary["p_adjusted"].notna().any(),
    )


def _spread(summary: pd.DataFrame, column: str) -> pd.DataFrame:
    """`compare` groups by the dotted columns, so the chosen one takes the grid's place."""
    plain = summary.drop(columns=grid_keys(summary))
    groups = compare(plain.assign(**{"by.group": summary[column].astype(str)}))
    return groups.rename_axis("group").reset_index()
