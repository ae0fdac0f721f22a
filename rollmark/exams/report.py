"""One script's report: a single HTML file that needs nothing else, and prints on A4."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_course
from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.exams.drawings import Excerpt, foreign_shapes, recurring_shapes
from rollmark.exams.results import ScriptResult, questioned
from rollmark.exams.sentences import MEANINGS, compare_traits, odds
from rollmark.models.handwriting.model import NAME
from rollmark.models.handwriting.weighing import DIFFERENT_LLR, SAME_LLR
from rollmark.models.weights import calibration
from rollmark.records.exams import Exam
from rollmark.records.times import local

CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
DRAWN_TRAITS = 4


def report(actor: Actor, exam: Exam, result: ScriptResult) -> str:
    """It shows the student's handwriting, so making one is audited."""
    course = own_course(actor, exam.course)
    compared = result.compared
    if compared is None:
        raise InputError(f"There is no report on {result.student.id}. {result.problem}")
    actor.audit(f"read the report of {exam.name}", student=result.student.id)
    hand, known = questioned(compared.script), compared.reference
    script, reference = Excerpt.of(hand), Excerpt.of(known.hand)
    traits = compare_traits(compared.evidence, hand.usual_traits, known.hand.usual_traits)
    notable = [each for each in traits if each.notable]
    habitual = [each for each in traits if each.trait in ("slant", "word spacing")]
    return _template().render(
        policy=CONTENT_POLICY,
        institution=actor.records.settings.site.name,
        course=course,
        made=local(actor.records, actor.records.now()),
        checked=local(actor.records, result.checked_at),
        exam=exam,
        result=result,
        evidence=compared.evidence,
        signed=compared.script.signed,
        pages=(compared.script.change or compared.script).pages,
        excerpts={"script": script, "reference": reference},
        same=SAME_LLR,
        different=DIFFERENT_LLR,
        traits=traits,
        meanings=MEANINGS,
        notable=notable,
        drawn=notable[:DRAWN_TRAITS] or habitual,
        recurring=list(recurring_shapes(script, reference)),
        foreign=foreign_shapes(script, known.graphemes),
        calibration=calibration(NAME),
    )


def write_report(actor: Actor, exam: Exam, result: ScriptResult, folder: Path) -> Path:
    """Readable only by its owner, since it shows the student's handwriting."""
    file = folder / f"{quote(result.student.id, safe='')}.html"
    with replacing(file, private=True) as scratch:
        scratch.write_text(report(actor, exam, result), encoding="utf-8")
    return file


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("rollmark.exams", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        odds=odds,
        png=lambda content: f"data:image/png;base64,{b64encode(content).decode()}",
        day=lambda moment: f"{moment.day} {moment:%B %Y}",
        percent=lambda share: f"{share:.1%}",
    )
    return templates.get_template("report.html")
