"""One's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rollmark.accounts.management import change_own_password, is_changed_at_office
from rollmark.accounts.tokens import create_token, list_tokens, revoke_token
from rollmark.errors import InputError
from rollmark.web.access import Me, open_to_office
from rollmark.web.pages.login import client_address, log_in
from rollmark.web.rendering import page, redirect

router = APIRouter()


@router.get("/me")
def own_account(request: Request, me: Me, changed: bool = False) -> Response:
    secret = request.app.state.new_tokens.pop(request.state.login.digest, "")
    return page(
        request,
        "me.html",
        tokens=list_tokens(me),
        secret=secret,
        changed=changed,
        from_office=is_changed_at_office(me, me.name),
    )


@router.post("/me/password")
@open_to_office
def change_password(
    request: Request,
    me: Me,
    old: Annotated[str, Form()],
    password: Annotated[str, Form()],
    again: Annotated[str, Form()],
) -> Response:
    if password != again:
        raise InputError("The two new passwords differ.")
    change_own_password(me, old, password, client_address(request))
    return log_in(request, request.state.login.account, "/me?changed=1")


@router.post("/me/tokens")
@open_to_office
def new_token(request: Request, me: Me, label: Annotated[str, Form()]) -> Response:
    """The next page shows the secret, so that reloading it creates nothing."""
    request.app.state.new_tokens[request.state.login.digest] = create_token(me, me.name, label)
    return redirect(request, "/me")


@router.post("/me/tokens/revoke")
@open_to_office
def revoke(request: Request, me: Me, token: str) -> Response:
    revoke_token(me, token)
    return redirect(request, "/me", "The token no longer works.")
