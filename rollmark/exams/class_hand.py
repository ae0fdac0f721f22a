"""The engine for one course, which knows that class's average hand."""

import threading
from weakref import WeakKeyDictionary

from rollmark.exams.references import open_references
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.models.versions import handwriting_model
from rollmark.records.courses import list_students
from rollmark.records.database import Records
from rollmark.records.templates import stored_templates

CLASS_SAMPLE = 60  # references, which give the class's average hand closely enough

# A browser sends each script in a request of its own. By site and course: the model and the
# enrolments that an engine was made from, and that engine. It holds nobody's own hand.
_engines: WeakKeyDictionary[Records, dict[str, tuple[list[str], HandwritingEngine]]]
_engines = WeakKeyDictionary()
_learning = threading.Lock()


def class_engine(records: Records, course: str) -> HandwritingEngine:
    """The same one, until an enrolment or a withdrawal changes the references behind it."""
    members = [student.id for student in list_students(records, course)]
    enrolled = stored_templates(records, "handwriting", members)
    sample = [student for student in members if student in enrolled][:CLASS_SAMPLE]
    sources = [handwriting_model(), *(enrolled[student].enrolment for student in sample)]
    with _learning:
        courses = _engines.setdefault(records, {})
        if course not in courses or courses[course][0] != sources:
            engine = HandwritingEngine()
            references = open_references(records, engine, sample).values()
            engine.learn_class([reference.hand for reference in references])
            courses[course] = sources, engine
        return courses[course][1]
