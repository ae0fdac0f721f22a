"""One watcher of the database, shared by everyone who has a roster open.

It polls SQLite's change counter, and so also sees what commands and sync write.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from starlette.datastructures import State

from rollmark.errors import NotFoundError, RollmarkError
from rollmark.web.events import event
from rollmark.web.roster import Board, fingerprint, lecture_board, site_parts

POLL_S = 0.02
TICK_S = 1  # for what changes with no write: the time, and the devices' health
REREAD_S = 10  # for what the fingerprint leaves out, such as a renamed student
PING_S = 4

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Watch:
    viewers: set[asyncio.Event] = field(default_factory=set)
    board: Board | None = None
    fingerprint: tuple[object, ...] = ()
    read_s: float = 0


class Watcher:
    def __init__(self, state: State) -> None:
        self._state = state
        self._watches: dict[str, _Watch] = {}
        self._task: asyncio.Task[None] | None = None
        self._site: dict[str, str] = {}
        self._newcomer = False

    async def events(self, lecture: str) -> AsyncIterator[str]:
        """The whole roster, then its changes. A slow viewer skips states; nothing queues up."""
        watch = self._watches.setdefault(lecture, _Watch())
        changed = asyncio.Event()
        watch.viewers.add(changed)
        self._newcomer = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())
        shown: Board | None = None
        try:
            while True:
                changed.clear()
                if (board := watch.board) and board is not shown:
                    yield event("roster", board.since(shown) if shown else board.whole())
                    shown = board
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), PING_S)
                if not changed.is_set():
                    yield event("ping", 0)
        finally:
            watch.viewers.discard(changed)
            if not watch.viewers:
                del self._watches[lecture]

    async def _run(self) -> None:
        version, ticked_s = None, 0.0
        while self._watches:
            try:
                # This thread's connection never writes, so every commit changes its counter.
                latest = self._state.records.data_version()
                tick = self._newcomer or time.monotonic() - ticked_s > TICK_S
                if tick:
                    self._newcomer, ticked_s = False, time.monotonic()
                if tick or latest != version:
                    version = latest
                    for watch in await asyncio.to_thread(self._refresh, dict(self._watches), tick):
                        for viewer in watch.viewers:
                            viewer.set()
            except RollmarkError as error:
                log.warning("The live roster cannot be read: %s", error)
                await asyncio.sleep(TICK_S)
            await asyncio.sleep(POLL_S)

    def _refresh(self, watches: dict[str, _Watch], tick: bool) -> list[_Watch]:
        """Returns those that changed."""
        if tick:
            self._site = site_parts(self._state)
        now_s = time.monotonic()
        # One a tick, so that a mark never waits behind the rereading of fifty lectures.
        oldest = min(watches.values(), key=lambda watch: watch.read_s)
        due = oldest if tick and now_s - oldest.read_s > REREAD_S else None
        changed = []
        for lecture, watch in watches.items():
            try:
                board, latest = watch.board, fingerprint(self._state.rollmark, lecture)
            except NotFoundError:  # its course was deleted, which must not stop the other rosters
                continue
            if board is None or latest != watch.fingerprint or watch is due:
                board = lecture_board(self._state, lecture)
                watch.fingerprint, watch.read_s = latest, now_s
            board = Board(board.rows, board.parts | self._site)
            if board != watch.board:
                watch.board = board
                changed.append(watch)
        return changed
