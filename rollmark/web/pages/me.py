"""One's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.errors import InputError, NotFoundError
from rollmark.records.accounts import Account, set_password
from rollmark.records.database import Records
from rollmark.records.logins import WrongPasswordError, authenticate
from rollmark.records.tokens import Token, create_token, list_tokens, revoke_token
from rollmark.web.access import Me, SiteRecords
from rollmark.web.pages.login import client_address, log_in
from rollmark.web.rendering import page, redirect

router = APIRouter()


def _tokens(records: Records, me: Account) -> list[Token]:
    return [t for t in list_tokens(records) if me.is_administrator or t.account == me.name]


@router.get("/me")
def own_account(request: Request, records: SiteRecords, me: Me, changed: bool = False) -> Response:
    return page(request, "me.html", tokens=_tokens(records, me), secret="", changed=changed)


@router.post("/me/password")
def change_password(
    request: Request,
    records: SiteRecords,
    me: Me,
    old: Annotated[str, Form()],
    password: Annotated[str, Form()],
    again: Annotated[str, Form()],
) -> Response:
    if password != again:
        raise InputError("The two new passwords differ.")
    try:
        authenticate(records, me.name, old, client_address(request))
    except WrongPasswordError:
        raise InputError("That is not your present password.") from None
    set_password(records, me.name, password, who=me.name)
    return log_in(request, me, "/me?changed=1")


@router.post("/me/tokens")
def new_token(
    request: Request, records: SiteRecords, me: Me, label: Annotated[str, Form()]
) -> Response:
    secret = create_token(records, me.name, label, who=me.name)
    return page(request, "me.html", tokens=_tokens(records, me), secret=secret, changed=False)


@router.post("/me/tokens/revoke")
def revoke(request: Request, records: SiteRecords, me: Me, token: str) -> Response:
    if token not in (own.id for own in _tokens(records, me)):
        raise NotFoundError(f"There is no token {token}.")
    revoke_token(records, token, who=me.name)
    return redirect(request, "/me", "The token no longer works.")
