"""junit.xml: a test case for each gate, which CI servers show beside their other tests."""

import re
from collections import Counter

from evalreport.report.environment import environment
from evalreport.report.exports.digest import gate_subject
from evalreport.results import Results

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(results: Results) -> str:
    # CI servers merge cases of one name, so a second gate of the same kind gets a number.
    seen: Counter[tuple[str, str]] = Counter()
    cases = []
    for gate in results.gates:
        key = (f"{gate.dataset}.{gate.model}", f"{gate_subject(gate)} {gate.rule}")
        seen[key] += 1
        cases.append((key[0], key[1] + (f" #{seen[key]}" if seen[key] > 1 else ""), gate))
    outcomes = Counter(gate.passed for gate in results.gates)
    template = environment().get_template("exports/junit.xml")
    xml = template.render(results=results, cases=cases, failures=outcomes[False], skipped=outcomes[None])
    return _NOT_IN_XML.sub("\ufffd", xml)
