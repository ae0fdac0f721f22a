"""Writing attendance into a copy of the lecturer's own workbook, and changing nothing else."""

from rollmark.importing.filling.actions import Filled, fill_workbook, preview_filling, save_filled
from rollmark.importing.filling.placing import LEAVE_OUT, NEW

__all__ = ["LEAVE_OUT", "NEW", "Filled", "fill_workbook", "preview_filling", "save_filled"]
