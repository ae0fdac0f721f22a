import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import rollmark
from rollmark.enrollment.notice import notice
from rollmark.kiosk.screen import Outcome
from rollmark.messages import Language, Message, catalogue
from rollmark.settings import change_settings

PACKAGE = Path(rollmark.__file__).parent
SPEAK_TO_STUDENTS = [
    *(
        f"kiosk/{name}.py"
        for name in ("answers", "attempt", "door", "screen", "service", "station")
    ),
    *(f"enrollment/{name}.py" for name in ("enrol", "guided", "notice", "waiting")),
    *("models/face/quality.py", "models/liveness/check.py", "web/pages/enrol.py"),
    "web/screen_routes.py",
    *("models/signature/trace/motion.py", "models/signature/trace/sample.py"),
]
TRANSLATED = [language for language in get_args(Language) if language != "en"]


def placeholders(words):
    return {name for _, name, _, _ in Formatter().parse(words) if name}


@pytest.mark.parametrize("language", TRANSLATED)
def test_all_that_students_see_is_translated_with_its_values(language):
    files = [*(PACKAGE / name for name in SPEAK_TO_STUDENTS), *PACKAGE.rglob("*.html")]
    said = re.compile(r"(?:Message|say)\(\s*[\"']([\w-]+)[\"']")
    shown = {code for file in files for code in said.findall(file.read_text())}
    assert {*shown, *get_args(Outcome), "cue-left"} - catalogue(language).keys() == set()
    for code, words in catalogue(language).items():
        assert placeholders(words) == placeholders(catalogue()[code]), code


def test_a_message_within_a_message_is_translated_and_a_lecturers_is_not():
    told = Message("not-seen", advice=Message("too-dark"))
    assert told.words("de") == "Wir konnten Sie nicht sehen. Zu dunkel."
    assert Message("wrong-pin").words("de") == str(Message("wrong-pin"))


def test_a_translated_notice_says_that_a_machine_translated_it(home):
    settings = change_settings(home, {"site": {"language": "es", "name": "{x}"}})
    label, first, *_ = notice(settings)
    assert "traducción automática" in label and first.startswith("{x} registra")
