"""The JSON Schema of a spec as users write it, for editors to complete and check."""

from evalreport.spec.forms import Schema
from evalreport.spec.grammar import SPEC


def json_schema() -> Schema:
    # Draft 7 is the one that editors' YAML support knows best.
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "evalreport spec", **SPEC.schema()}
