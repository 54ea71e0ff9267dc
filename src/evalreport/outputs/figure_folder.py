"""The folder `figures`, which may also hold the user's own pictures."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from evalreport.errors import Failure
from evalreport.files import staged

FIGURES = "figures"
_SIGNATURE = re.compile(rb"Software\0evalreport|<dc:title>evalreport</dc:title>")


def own_figures(folder: Path) -> list[Path]:
    pictures = (path for path in sorted(folder.glob("*")) if path.suffix in (".png", ".svg") and path.is_file())
    return [path for path in pictures if _SIGNATURE.search(path.read_bytes())]


def set_aside(folder: Path) -> list[str]:
    """Move an earlier run's figures to figures.previous, and return a warning if there were any."""
    earlier, aside = own_figures(folder), folder.with_name(f"{FIGURES}.previous")
    if not earlier:
        return []
    aside.mkdir(exist_ok=True)
    for path in own_figures(aside):
        path.unlink()
    for path in earlier:
        path.replace(aside / path.name)
    return [f"The figures in {folder} were from an earlier run and not written again, so they are now in {aside.name}."]


def check_names(folder: Path, names: Iterable[str]) -> None:
    ours = own_figures(folder)
    if foreign := [name for name in names if (folder / name).exists() and folder / name not in ours]:
        raise Failure(f"No figures were written: {folder / foreign[0]} is not evalreport's. Move it, and run again.")


def replace_figures(folder: Path, files: Mapping[str, bytes]) -> None:
    earlier = own_figures(folder)
    folder.mkdir(exist_ok=True)
    with staged(folder, files) as new:
        for path in earlier:
            path.unlink()
        for name, path in new.items():
            path.replace(folder / name)
