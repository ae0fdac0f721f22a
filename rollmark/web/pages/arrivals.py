"""Confirming, all at once, those who are not enrolled and said at the door that they are here."""

from fastapi import APIRouter

from rollmark.teaching.reviews import confirm_arrivals
from rollmark.web.access import Me, OwnLecture

router = APIRouter()


@router.post("/review/arrivals", status_code=204)
def confirm(me: Me, lecture: OwnLecture, until: float) -> None:
    confirm_arrivals(me, lecture.id, until)
