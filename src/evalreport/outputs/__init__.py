"""Results to files, safely enough for runs that nobody watches."""

from evalreport.outputs.destination import check_destination, default_folder
from evalreport.outputs.formats import chosen_formats
from evalreport.outputs.writing import Written, redraw, write_outputs

__all__ = ["Written", "check_destination", "chosen_formats", "default_folder", "redraw", "write_outputs"]
