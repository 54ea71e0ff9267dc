"""YAML with positions, or a dict, to a validated Spec."""

from evalreport.spec.loader import load_spec
from evalreport.spec.model import Spec

__all__ = ["Spec", "load_spec"]
