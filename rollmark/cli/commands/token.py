"""`rollmark token`: access to the read-only JSON API."""

from typing import Annotated

import typer

from rollmark.cli.console import JsonOption, operator, print_json, print_table

app = typer.Typer(
    name="token",
    help="Tokens for the read-only JSON API.\n\nExample: rollmark token list",
    no_args_is_help=True,
)


@app.command()
def create(
    account: Annotated[str, typer.Argument(help="The token sees this account's courses.")],
    label: Annotated[str, typer.Option(help="What will use it.")] = "API",
) -> None:
    """Print a new token. It cannot be shown again.

    Example: rollmark token create okafor --label "Faculty dashboard"
    """
    from rollmark.accounts.tokens import create_token

    print(create_token(operator(), account, label))


@app.command("list")
def show(json: JsonOption = False) -> None:
    """List the tokens, without their secrets.

    Example: rollmark token list
    """
    from rollmark.accounts.tokens import list_tokens
    from rollmark.records.times import iso_utc

    rows = [(t.id, t.account, t.label, iso_utc(t.created_at)) for t in list_tokens(operator())]
    if not json:
        print_table(["Id", "Account", "Label", "Created"], rows)
        return
    for row in rows:
        print_json(dict(zip(("id", "account", "label", "created"), row, strict=True)))


@app.command()
def revoke(token: Annotated[str, typer.Argument(help="Its id, as `token list` shows.")]) -> None:
    """Stop a token from working.

    Example: rollmark token revoke 3fa94c10
    """
    from rollmark.accounts.tokens import revoke_token

    revoke_token(operator(), token)
    print(f"Revoked {token}.")
