"""Server-sent events."""

import json
from collections.abc import AsyncIterator

from fastapi.responses import StreamingResponse


def event(name: str, value: object) -> str:
    return f"event: {name}\ndata: {json.dumps(value, separators=(',', ':'))}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    """`events` is cancelled when the browser leaves or the server stops."""
    return StreamingResponse(events, media_type="text/event-stream")
