"""Folders of many rules: a user's own, or a run with many results."""

from pathlib import Path

from gp_strategies.errors import InputError
from gp_strategies.storage.rule_file import RULE_FILE


def holds_many_rules(folder: Path) -> bool:
    """False for a run with one result and for a result's own folder, which stand for one rule."""
    if _is_run(folder):
        return len(_results(folder)) != 1
    return not _is_result(folder) or any(path.stem not in ("rule", "settings") for path in _entries(folder))


def rule_files(folder: Path, errors: list[str]) -> dict[str, Path]:
    """By name: a run's rules, or a folder's own and those of the runs and results right inside it.

    A run inside it that can't be read only adds to `errors`.
    """
    if _is_run(folder):
        return _results(folder)
    found: dict[str, Path] = {}
    for path in _entries(folder):
        try:
            if _is_run(path):
                found |= {f"{path.name}/{name}": file for name, file in _results(path).items()}
            else:
                found[path.name] = path / RULE_FILE if _is_result(path) else path
        except InputError as error:
            errors.append(str(error))
    if not found and not errors:
        raise InputError(f"{folder} has no rule files (.toml), and is not a run folder.")
    return found


def _entries(folder: Path) -> list[Path]:
    try:
        return [
            path
            for path in sorted(folder.iterdir())
            if not path.name.startswith(".")
            and (path.suffix.lower() == ".toml" or _is_run(path) or _is_result(path))
        ]
    except OSError as error:
        raise InputError(f"Can't read {error.filename}: {error.strerror}.") from None


def _is_run(path: Path) -> bool:
    return (path / "run.json").exists()


def _is_result(path: Path) -> bool:
    return (path / RULE_FILE).exists()


def _results(run: Path) -> dict[str, Path]:
    from gp_strategies.storage.run_folder import RunFolder  # slow to import, and a plain folder needs none

    manifest = RunFolder(run).manifest()
    if not manifest.finished:
        raise InputError(f"The run in {run} is not finished. Run its command again to complete it.")
    return {task.folder: run / task.folder / RULE_FILE for task in manifest.tasks}
