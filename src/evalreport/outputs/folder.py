"""Replacing one run's outputs with another's, so that the folder never holds a mix of the two."""

from collections.abc import Mapping
from pathlib import Path

from evalreport.files import holding, staged
from evalreport.outputs.figure_folder import FIGURES, replace_figures, set_aside
from evalreport.outputs.formats import OUTPUTS, RESULTS, own_outputs


def publish(folder: Path, files: Mapping[str, bytes], figures: Mapping[str, bytes] | None = None) -> list[str]:
    """Write the files, results.json among them, and return a warning for each earlier output that was set aside.

    The steps are ordered so that being killed between any two loses nothing: the new files reach the disk under
    hidden names, the old ones step aside, results.json is replaced, and only then do the others take their names.
    """
    with holding(folder), staged(folder, files) as new:
        is_new = not (folder / RESULTS).is_file() or (folder / RESULTS).read_bytes() != files[RESULTS]
        outdated = [folder / OUTPUTS[kind].name for kind in own_outputs(folder) if kind != "json"] if is_new else []
        warnings = set_aside(folder / FIGURES) if is_new and figures is None else []
        for path in outdated:
            path.replace(previous(path))
        for name in sorted(files, key=lambda name: name != RESULTS):
            new[name].replace(folder / name)
        for name in files.keys() - {RESULTS}:
            previous(folder / name).unlink(missing_ok=True)
        if figures is not None:
            replace_figures(folder / FIGURES, figures)
    return warnings + [
        f"{path} was from an earlier run and was not written again, so it is now {previous(path).name}."
        for path in outdated
        if path.name not in files
    ]


def previous(path: Path) -> Path:
    return path.with_stem(f"{path.stem}.previous")
