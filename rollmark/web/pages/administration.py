"""Accounts and the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from rollmark.accounts import management
from rollmark.accounts.permissions import own_courses
from rollmark.accounts.tokens import list_tokens, revoke_token
from rollmark.accounts.trail import read_trail
from rollmark.records.accounts import Role
from rollmark.web.access import Me
from rollmark.web.forms import SeenFields
from rollmark.web.listing import PAGE_SIZE
from rollmark.web.rendering import Link, page, redirect, url

router = APIRouter()
links = [
    Link("navigation", "Accounts", "/accounts", "key", administrators_only=True),
    Link("navigation", "Audit", "/audit", "history", administrators_only=True),
]


@router.get("/accounts")
def accounts(request: Request, me: Me) -> Response:
    return page(request, "accounts.html", accounts=management.list_accounts(me))


@router.post("/accounts")
def add(
    request: Request,
    me: Me,
    name: Annotated[str, Form()],
    password: Annotated[str, Form()],
    role: Annotated[Role, Form()] = "lecturer",
) -> Response:
    account = management.add_account(me, name, password, role)
    return redirect(request, url("/account", name=account.name), f"{account.name} can now log in.")


@router.get("/account")
def one_account(request: Request, me: Me, name: str) -> Response:
    account, _ = management.show_account(me, name)
    tokens = [token for token in list_tokens(me) if token.account == account.name]
    courses, seen = own_courses(me), management.course_ticks(me, name)
    return page(
        request,
        "account.html",
        account=account,
        courses=courses,
        seen=seen,
        tokens=tokens,
        from_office=management.is_changed_at_office(me, account.name),
    )


@router.post("/account/courses")
def give_courses(
    request: Request,
    me: Me,
    name: str,
    seen: SeenFields,
    courses: Annotated[tuple[str, ...], Form()] = (),
) -> Response:
    management.edit_courses(me, name, courses, seen)
    return redirect(request, "/accounts", f"The courses of {name} are saved.")


@router.post("/account/permission")
def permit(request: Request, me: Me, name: str, permitted: bool) -> Response:
    management.permit_shared_students(me, name, permitted)
    return redirect(request, url("/account", name=name), "Saved.")


@router.post("/account/password")
def reset_password(
    request: Request, me: Me, name: str, password: Annotated[str, Form()]
) -> Response:
    management.reset_password(me, name, password)
    note = f"{name} has a new password. Their logins and API tokens have ended."
    return redirect(request, "/accounts", note)


@router.post("/account/tokens/revoke")
def revoke(request: Request, me: Me, name: str, token: str) -> Response:
    revoke_token(me, token)
    return redirect(request, url("/account", name=name), "The token no longer works.")


@router.post("/account/remove")
def remove(request: Request, me: Me, name: str) -> Response:
    management.remove_account(me, name)
    return redirect(request, "/accounts", f"The account {name} is removed.")


@router.get("/audit")
def trail(
    request: Request,
    me: Me,
    search: str = "",
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Response:
    entries = read_trail(me, PAGE_SIZE + 1, search, before)
    more = len(entries) > PAGE_SIZE
    return page(request, "audit.html", entries=entries[:PAGE_SIZE], more=more, search=search)
