"""Accounts and the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from rollmark.records.accounts import (
    Role,
    add_account,
    courses_of,
    get_account,
    list_accounts,
    remove_account,
    set_courses,
    set_password,
)
from rollmark.records.audit_trail import audit_trail
from rollmark.records.courses import list_courses
from rollmark.web.access import Administrator, SiteRecords
from rollmark.web.listing import PAGE_SIZE
from rollmark.web.rendering import Link, page, redirect, url

router = APIRouter()
links = [
    Link("navigation", "Accounts", "/accounts", "key", administrators_only=True),
    Link("navigation", "Audit", "/audit", "history", administrators_only=True),
]


@router.get("/accounts")
def accounts(request: Request, records: SiteRecords, _: Administrator) -> Response:
    rows = [(account, courses_of(records, account)) for account in list_accounts(records)]
    return page(request, "accounts.html", accounts=rows)


@router.post("/accounts")
def add(
    request: Request,
    records: SiteRecords,
    me: Administrator,
    name: Annotated[str, Form()],
    password: Annotated[str, Form()],
    role: Annotated[Role, Form()] = "lecturer",
) -> Response:
    account = add_account(records, name, password, role, who=me.name)
    return redirect(request, url("/account", name=account.name), f"{account.name} can now log in.")


@router.get("/account")
def one_account(request: Request, records: SiteRecords, _: Administrator, name: str) -> Response:
    account = get_account(records, name)
    theirs = courses_of(records, account)
    return page(
        request, "account.html", account=account, courses=list_courses(records), theirs=theirs
    )


@router.post("/account/courses")
def give_courses(
    request: Request,
    records: SiteRecords,
    me: Administrator,
    name: str,
    courses: Annotated[tuple[str, ...], Form()] = (),
) -> Response:
    set_courses(records, name, courses, who=me.name)
    return redirect(request, "/accounts", f"The courses of {name} are saved.")


@router.post("/account/password")
def reset_password(
    request: Request,
    records: SiteRecords,
    me: Administrator,
    name: str,
    password: Annotated[str, Form()],
) -> Response:
    set_password(records, name, password, who=me.name)
    return redirect(request, "/accounts", f"{name} has a new password, and is logged out.")


@router.post("/account/remove")
def remove(request: Request, records: SiteRecords, me: Administrator, name: str) -> Response:
    remove_account(records, name, who=me.name)
    return redirect(request, "/accounts", f"The account {name} is removed.")


@router.get("/audit")
def trail(
    request: Request,
    records: SiteRecords,
    _: Administrator,
    search: str = "",
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Response:
    entries = audit_trail(records, PAGE_SIZE + 1, search, before)
    more = len(entries) > PAGE_SIZE
    return page(request, "audit.html", entries=entries[:PAGE_SIZE], more=more, search=search)
