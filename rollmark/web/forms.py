"""What a form sends along so that it overwrites nobody: see `accounts/edits.py`."""

from typing import Annotated, Any

from fastapi import Depends, Form, Request
from pydantic import TypeAdapter, ValidationError

from rollmark.errors import InputError


def _seen(seen: Annotated[str, Form()] = "{}") -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(seen)
    except ValidationError:
        raise InputError("That page was damaged. Reload it and try again.") from None


def sent_text(name: str, longest: int) -> Any:
    """A text field that is None only if it was not sent, and not also when it was emptied."""

    async def text(request: Request) -> str | None:
        value = (await request.form()).get(name)
        if isinstance(value, str) and len(value) > longest:
            raise InputError(f"The {name} has at most {longest:,} characters.")
        return value.strip() if isinstance(value, str) else None

    return Depends(text)


# The values that the page showed, which tell an edited field from one left alone.
SeenFields = Annotated[dict[str, str], Depends(_seen)]
