"""API tokens. Only the digest of a token's secret is stored."""

from dataclasses import dataclass

from rollmark.records.accounts import digest
from rollmark.records.database import Records


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    account: str
    label: str
    created_at: float


def insert_token(records: Records, token: Token, secret: str) -> None:
    with records.writing() as sql:
        sql.execute(
            "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?)",
            [token.id, digest(secret), token.account, token.label, token.created_at],
        )


def all_tokens(records: Records) -> list[Token]:
    sql = "SELECT id, account, label, created_at FROM api_tokens ORDER BY rowid"
    return [Token(*row) for row in records.rows(sql)]


def delete_token(records: Records, token: str) -> None:
    with records.writing() as sql:
        sql.execute("DELETE FROM api_tokens WHERE id = ?", [token])


def token_owner(records: Records, secret: str) -> str | None:
    sql = "SELECT account FROM api_tokens WHERE digest = ?"
    name: str | None = records.value(sql, [digest(secret)])
    return name
