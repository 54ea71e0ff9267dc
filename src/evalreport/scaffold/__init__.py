"""A first spec, proposed from the user's files."""

from collections.abc import Sequence
from pathlib import Path

from evalreport.scaffold.profiles import read_profiles
from evalreport.scaffold.proposal import propose
from evalreport.scaffold.spec_text import as_yaml

__all__ = ["propose_spec"]


def propose_spec(files: Sequence[Path], folder: Path) -> str:
    """The text of a short commented spec that will be kept in `folder`, with every guess marked."""
    return as_yaml(propose(read_profiles(files, folder)))
