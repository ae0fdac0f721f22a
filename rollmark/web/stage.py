"""The preview, the ink and the instructions: what the door screen and enrolment both show."""

import asyncio
import io
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect

from rollmark.messages import Language, Message
from rollmark.web.events import event, event_stream

if TYPE_CHECKING:
    from rollmark.kiosk.link import Input
    from rollmark.kiosk.station import Station
    from rollmark.samples import Frame
    from rollmark.settings import Settings

POLL_S = 0.025  # the cue is timed, so it must reach the screen at once
PING_S = 4
SITE_S = 0.5
PREVIEW_S, EMPTY_PREVIEW_S = 1 / 15, 1 / 4
PREVIEW_PX = 640
MAX_FEED_LINE = 200_000  # bytes: some 3,000 points of ink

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
    press: Literal["done", "clear", "key", "stop"] | None = None

    def as_input(self) -> "Input":
        from rollmark.kiosk.link import Input
        from rollmark.signature_pad.sources import PenPoint

        points = [PenPoint(t_ms, x, y, None, down) for t_ms, x, y, down in self.points]
        readings = (text.strip() for text in (self.typed, *self.or_else) if text.isprintable())
        distinct = list(dict.fromkeys(filter(None, readings)))
        return Input(points, self.wipes, self.anew, distinct, self.press)


class _Happening(BaseModel):
    """Some input, or else a frame of that many bytes."""

    at_ms: _Time
    input: StageInput | None = None
    frame: int = Field(0, ge=0, le=2**20)
    arrow: bool = False


class _Feed(BaseModel):
    """A message from a page that uses its own camera. With no `link`, it asks for one."""

    link: str = Field("", max_length=64)
    sent_ms: _Time = 0
    camera: bool = True  # it has a picture
    leaving: bool = False
    happened: list[_Happening] = Field([], max_length=200)


def pass_on(station: "Station", given: StageInput) -> None:
    from rollmark.kiosk.link import FloodError

    try:
        station.give(given.as_input())
    except FloodError as error:
        raise HTTPException(429, str(error)) from error


async def take_feed(station: "Station", request: Request) -> Response:
    """The body is one line of JSON, and then the JPEG frames that it lists. Answers the link."""
    from rollmark.camera.sent_frames import SentFrame
    from rollmark.kiosk.link import FloodError
    from rollmark.kiosk.station import LinkError

    try:
        body = io.BytesIO(await request.body())
        feed = _Feed.model_validate_json(body.readline(MAX_FEED_LINE))
        if not feed.link:
            return PlainTextResponse(station.open_link(time.monotonic(), feed.camera))
        happened = [
            (
                each.at_ms / 1000,
                each.input.as_input()
                if each.input
                else SentFrame(body.read(each.frame), each.arrow),
            )
            for each in feed.happened
        ]
        station.receive(feed.link, happened, feed.sent_ms / 1000, time.monotonic(), feed.camera)
        if feed.leaving:
            station.close_link(feed.link)
    except (ValidationError, ClientDisconnect) as error:
        raise HTTPException(400, "That is not a station's message.") from error
    except (FloodError, LinkError) as error:
        raise HTTPException(429 if isinstance(error, FloodError) else 409, str(error)) from error
    return PlainTextResponse(feed.link)


def screens(
    station: "Station",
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
                language = station.records.settings.site.language
                added |= {"answer": station.answer, "lacks_a_camera": station.lacks_a_camera}
                now, news = (station.screen, added), {}
                if time.monotonic() - asked_s > SITE_S:
                    facts, asked_s = site(), time.monotonic()
                    news, told = {"site": facts} if facts != told else {}, facts
                if news or now != sent or time.monotonic() - said_s > PING_S:
                    yield event("screen", plain(now[0], language) | added | news)
                    sent, said_s = now, time.monotonic()
                await asyncio.sleep(POLL_S)

    return event_stream(events())


def preview(
    station: "Station", allowed: Callable[[], bool] = lambda: True, *, raw: bool = False
) -> StreamingResponse:
    """`raw`: as the camera is mounted, with no rotation or mirroring undone."""

    async def pictures() -> AsyncIterator[bytes]:
        sent = None
        yield b"--frame\r\n"
        while allowed():
            frame = station.raw_frame if raw else station.frame
            if frame is not None and frame is not sent:
                sent = frame
                jpeg = await asyncio.to_thread(_jpeg, frame)
                yield b"Content-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n--frame\r\n"
            screen = station.screen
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
