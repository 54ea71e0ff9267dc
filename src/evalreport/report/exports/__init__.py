"""Results for other programs: a spreadsheet, a pull request, a CI server."""

from evalreport.report.exports.junit import junit_xml
from evalreport.report.exports.markdown import summary_md
from evalreport.report.exports.spreadsheet import errors_csv, metrics_csv
from evalreport.report.exports.workbook_sheets import workbook

__all__ = ["errors_csv", "junit_xml", "metrics_csv", "summary_md", "workbook"]
