"""Loading a spec, and all that can be checked before a data file is read."""

from evalreport.preflight.loader import load_spec

__all__ = ["load_spec"]
