"""Actions on the tokens of the read-only API. Each token sees what its account sees."""

import secrets

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import require_administrator
from rollmark.errors import InputError, NotFoundError
from rollmark.records.accounts import get_account
from rollmark.records.tokens import Token, all_tokens, delete_token, insert_token

MAX_LABEL = 80


def create_token(actor: Actor, account: str, label: str) -> str:
    """Returns the secret, which is not kept and cannot be shown again."""
    if account != actor.name:
        require_administrator(actor)
    records, label = actor.records, label.strip()
    if not (0 < len(label) <= MAX_LABEL and label.isprintable()):
        raise InputError(f"A token's label has 1 to {MAX_LABEL} printable characters.")
    with records.writing():
        token = Token(
            secrets.token_hex(4), get_account(records, account).name, label, records.now()
        )
        secret = f"rollmark_{token.id}_{secrets.token_urlsafe(32)}"
        insert_token(records, token, secret)
        actor.audit("created an API token", f"{token.id} for {token.account}: {label}")
    return secret


def list_tokens(actor: Actor) -> list[Token]:
    """The actor's own; for an administrator, everyone's."""
    return [
        t for t in all_tokens(actor.records) if actor.is_administrator or t.account == actor.name
    ]


def revoke_token(actor: Actor, token: str) -> None:
    with actor.records.writing():
        if token not in (each.id for each in list_tokens(actor)):
            raise NotFoundError(f"There is no token {token}.")
        delete_token(actor.records, token)
        actor.audit("revoked an API token", token)
