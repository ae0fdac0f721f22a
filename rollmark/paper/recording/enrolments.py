"""Enrols the students on an enrolment page who ticked their box and signed."""

from contextlib import suppress

from rollmark.accounts.actor import Actor
from rollmark.enrollment.enrol import enrol
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.readiness import readiness_of
from rollmark.errors import InputError, SampleError
from rollmark.paper.rows.applicants import ENROLLED, FEWEST_SIGNATURES, Applicant


def enrol_applicant(actor: Actor, galleries: Galleries, applicant: Applicant) -> str:
    """Returns why they were not enrolled, or nothing if they were."""
    if applicant.obstacle:
        return applicant.obstacle
    if "signature" in readiness_of(actor.records, applicant.student).usable:
        return ENROLLED  # since the page was read
    samples = []
    for ink in applicant.inks.values():
        with suppress(SampleError):
            samples.append(galleries.matchers.signature.sample(ink))
    if len(samples) < FEWEST_SIGNATURES:
        return "Their signatures have too little ink."
    try:
        enrol(actor, galleries, applicant.student, applicant.consent, signatures=samples)
    except InputError as error:
        return str(error)
    return ""
