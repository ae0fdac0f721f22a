"""The preview, the ink and the instructions: what the door screen and enrolment both show."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from rollmark.messages import Language, Message
from rollmark.web.events import event, event_stream

if TYPE_CHECKING:
    from rollmark.kiosk.service import Kiosk
    from rollmark.samples import Frame
    from rollmark.settings import Settings

POLL_S = 0.025  # the cue is timed, so it must reach the screen at once
PING_S = 4
SITE_S = 0.5
PREVIEW_S, EMPTY_PREVIEW_S = 1 / 15, 1 / 4
PREVIEW_PX = 640

_Place = Annotated[float, Field(ge=-10, le=10)]
_Time = Annotated[float, Field(ge=0, le=1e13)]
_Typed = Annotated[str, Field(max_length=128)]


class StageInput(BaseModel):
    """Points are (milliseconds, x, y, touching), in widths of the pad."""

    wipes: int | None = None
    points: list[tuple[_Time, _Place, _Place, bool]] = Field([], max_length=4000)
    anew: bool = False  # the points replace the ink so far
    typed: _Typed = ""
    or_else: list[_Typed] = Field([], max_length=3)  # other readings of the same keys
    press: Literal["done", "clear", "key"] | None = None


def pass_on(kiosk: "Kiosk", given: StageInput) -> None:
    from rollmark.kiosk.service import FloodError
    from rollmark.signature_pad.sources import PenPoint

    try:
        if given.points or given.anew:
            points = [PenPoint(t_ms, x, y, None, down) for t_ms, x, y, down in given.points]
            kiosk.pen(points, given.wipes, given.anew)
        readings = (text.strip() for text in (given.typed, *given.or_else) if text.isprintable())
        if distinct := list(dict.fromkeys(filter(None, readings))):
            kiosk.typed(*distinct)
        if given.press:
            {"done": kiosk.done, "clear": kiosk.clear, "key": kiosk.still_typing}[given.press]()
    except FloodError as error:
        raise HTTPException(429, str(error)) from error


def screens(
    kiosk: "Kiosk",
    extra: Callable[[], dict[str, Any] | None],
    site: Callable[[], object] = lambda: None,
    during: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> StreamingResponse:
    """Each new screen, with whatever `extra` adds. The stream ends when that gives None.

    What `site` gives is large and seldom changes, so it is added only when it does. `during` is
    held for as long as the browser listens.
    """

    async def events() -> AsyncIterator[str]:
        sent, said_s, told, asked_s = None, 0.0, None, 0.0
        with during():
            while (added := extra()) is not None:
                language = kiosk.records.settings.site.language
                now, news = (kiosk.screen, added), {}
                if time.monotonic() - asked_s > SITE_S:
                    facts, asked_s = site(), time.monotonic()
                    news, told = {"site": facts} if facts != told else {}, facts
                if news or now != sent or time.monotonic() - said_s > PING_S:
                    yield event("screen", plain(now[0], language) | added | news)
                    sent, said_s = now, time.monotonic()
                await asyncio.sleep(POLL_S)

    return event_stream(events())


def preview(
    kiosk: "Kiosk", allowed: Callable[[], bool] = lambda: True, *, raw: bool = False
) -> StreamingResponse:
    """`raw`: as the camera is mounted, with no rotation or mirroring undone."""

    async def pictures() -> AsyncIterator[bytes]:
        sent = None
        yield b"--frame\r\n"
        while allowed():
            frame = kiosk.raw_frame if raw else kiosk.frame
            if frame is not None and frame is not sent:
                sent = frame
                jpeg = await asyncio.to_thread(_jpeg, frame)
                yield b"Content-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n--frame\r\n"
            screen = kiosk.screen
            quiet = screen.phase in ("closed", "idle") and not (screen.face_in_view or raw)
            await asyncio.sleep(EMPTY_PREVIEW_S if quiet else PREVIEW_S)

    return StreamingResponse(pictures(), media_type="multipart/x-mixed-replace; boundary=frame")


def _jpeg(frame: "Frame") -> bytes:
    import cv2

    step = max(1, frame.bgr.shape[1] // PREVIEW_PX)
    return cv2.imencode(".jpg", frame.bgr[::step, ::step], [cv2.IMWRITE_JPEG_QUALITY, 75])[
        1
    ].tobytes()


def in_site_language(settings: "Settings") -> dict[str, Any]:
    """The values that make a page for students speak the site's language."""
    language = settings.site.language
    return {"language": language, "say": lambda code: Message(code).words(language)}


def plain(value: Any, language: Language) -> Any:
    """Ready for JSON, with messages in words. Unlike `asdict`, it does not copy the ink."""
    if isinstance(value, Message):
        return value.words(language)
    if not is_dataclass(value):
        return value
    return {field.name: plain(getattr(value, field.name), language) for field in fields(value)}
