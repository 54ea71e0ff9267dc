"""Results for other programs: a spreadsheet, a pull request, a CI server."""

from evalreport.report.exports.junit import junit_xml
from evalreport.report.exports.markdown import summary_md
from evalreport.report.exports.spreadsheet import metrics_csv

__all__ = ["junit_xml", "metrics_csv", "summary_md"]
