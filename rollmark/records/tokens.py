"""Tokens for the read-only API. Each sees what its account sees."""

import secrets
from dataclasses import dataclass

from rollmark.errors import InputError, NotFoundError
from rollmark.records.accounts import Account, digest, get_account
from rollmark.records.audit import audit
from rollmark.records.database import Records

MAX_LABEL = 80


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    account: str
    label: str
    created_at: float


def create_token(records: Records, account: str, label: str, *, who: str) -> str:
    """Returns the secret, which is not kept and cannot be shown again."""
    label = label.strip()
    if not (0 < len(label) <= MAX_LABEL and label.isprintable()):
        raise InputError(f"A token's label has 1 to {MAX_LABEL} printable characters.")
    token = secrets.token_hex(4)
    secret = f"rollmark_{token}_{secrets.token_urlsafe(32)}"
    with records.writing() as sql:
        account = get_account(records, account).name
        sql.execute(
            "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?)",
            [token, digest(secret), account, label, records.now()],
        )
        audit(records, who, "created an API token", f"{token} for {account}: {label}")
    return secret


def list_tokens(records: Records) -> list[Token]:
    sql = "SELECT id, account, label, created_at FROM api_tokens ORDER BY rowid"
    return [Token(*row) for row in records.rows(sql)]


def revoke_token(records: Records, token: str, *, who: str) -> None:
    with records.writing() as sql:
        if not sql.execute("DELETE FROM api_tokens WHERE id = ?", [token]).rowcount:
            raise NotFoundError(f"There is no token {token}.")
        audit(records, who, "revoked an API token", token)


def token_account(records: Records, secret: str) -> Account | None:
    name = records.value("SELECT account FROM api_tokens WHERE digest = ?", [digest(secret)])
    return get_account(records, name) if name else None
