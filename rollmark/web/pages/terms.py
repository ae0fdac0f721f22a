"""Terms and holidays."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.permissions import require_office
from rollmark.teaching import terms
from rollmark.web.access import Me, open_to_office
from rollmark.web.forms import SeenFields
from rollmark.web.rendering import page, redirect

PATH = "/department/terms"
Day = Annotated[date, Form()]

router = APIRouter(prefix=PATH)


@router.get("")
def calendar(request: Request, me: Me) -> Response:
    require_office(me)
    return page(request, "department_terms.html", calendar=terms.show_calendar(me))


@router.post("")
@open_to_office
def add_term(
    request: Request, me: Me, name: Annotated[str, Form()], first: Day, last: Day
) -> Response:
    term = terms.add_term(me, name, first, last)
    return redirect(request, PATH, f"{term.name} is {term.days}.")


@router.post("/change")
@open_to_office
def change_term(
    request: Request, me: Me, name: str, first: Day, last: Day, seen: SeenFields
) -> Response:
    term = terms.change_term(me, name, first, last, seen)
    return redirect(request, PATH, f"{term.name} is {term.days}.")


@router.post("/remove")
@open_to_office
def remove_term(request: Request, me: Me, name: str) -> Response:
    return redirect(request, PATH, f"{terms.remove_term(me, name).name} is removed.")


@router.post("/holidays")
@open_to_office
def add_holiday(
    request: Request,
    me: Me,
    name: Annotated[str, Form()],
    first: Day,
    last: Annotated[date | None, Form()] = None,
) -> Response:
    count = terms.add_holiday(me, name, first, last or first)
    return redirect(request, PATH, f"{name} is a holiday. Lectures cancelled: {count:,}.")


@router.post("/holidays/remove")
@open_to_office
def remove_holiday(request: Request, me: Me, day: date) -> Response:
    holiday, count = terms.remove_holiday(me, day)
    return redirect(request, PATH, f"{holiday.name} is removed. Lectures restored: {count:,}.")
