"""Wires the stages: spec -> rows -> tallies -> estimates -> Results."""

from evalreport.evaluation.pipeline import evaluate_spec, validate_inputs

__all__ = ["evaluate_spec", "validate_inputs"]
