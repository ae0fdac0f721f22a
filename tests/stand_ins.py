"""Bytes in place of a face, for tests of what happens to a template and not of matching."""

from rollmark.models.versions import DLIB_FACE
from rollmark.records.consents import record_consent
from rollmark.records.templates import open_template, save_template
from rollmark.records.ways_in import withdraw_pin


def enrol_stand_in(records, student, template=b"a face", model=DLIB_FACE):
    with records.writing():
        record_consent(records, student, ["face"], who="test")
        save_template(records, student, "face", model, template, who="test")
        withdraw_pin(records, student)


def stand_in_face(records, student):
    return open_template(records, student, "face")
