"""Files that cover several courses: which course each row is for, and who teaches it."""

from rollmark.importing.courses.catalogue import Catalogue, site_catalogue
from rollmark.importing.courses.details import CourseChanges, Listed
from rollmark.importing.courses.rows import CourseRows

__all__ = ["Catalogue", "CourseChanges", "CourseRows", "Listed", "site_catalogue"]
