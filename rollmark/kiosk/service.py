"""Runs the door: one loop, one judge and one roll for every station."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from rollmark.camera.sources import Camera
from rollmark.enrollment.face_models import keep_own_embedder
from rollmark.enrollment.gallery import Galleries
from rollmark.enrollment.matchers import Matchers
from rollmark.errors import StorageError
from rollmark.kiosk.judge import RegisterJudge
from rollmark.kiosk.roll import current_roll, note_watched
from rollmark.kiosk.screen import Result
from rollmark.kiosk.station import CANNOT_SAVE, Shared, Station
from rollmark.messages import Message
from rollmark.records.database import Records
from rollmark.records.stations import all_stations
from rollmark.signature_pad.sources import Pad

log = logging.getLogger(__name__)

REFRESH_S = 0.5
BUSY_TURN_S, IDLE_TURN_S = 0.008, 0.06
REST_AFTER_A_BUG_S = 1
ENROLLING_THREADS = 2
LEARN_WITHIN_S = 5  # if no station falls quiet sooner


@dataclass(frozen=True, slots=True)
class Health:
    progress_s: float  # monotonic time of the loop's last turn
    camera_fault: str | None
    pad_fault: str | None
    storage_fault: str | None
    lacks_a_camera: bool = False  # the camera at fault has never worked, so a browser may lend one


class Kiosk(Station):
    """The station with the kiosk's own devices, which also serves those that are paired with it.

    One thread, or one caller of `step`, owns all their doors. Once started, it hands the turns of
    a station that is enrolling to other threads, since some of those take a third of a second.
    """

    def __init__(
        self,
        records: Records,
        camera: Camera,
        pad: Pad | None = None,
        rng: random.Random | None = None,
        matchers: Matchers | None = None,
    ) -> None:
        galleries = Galleries(records, matchers)
        self._judge, self._wake = RegisterJudge(galleries), threading.Event()
        shared = Shared(galleries, self._judge, rng or random.SystemRandom(), self._wake)
        super().__init__(shared, camera, pad)
        self.on_result: Callable[[Result], None] = lambda result: None
        self._paired: dict[str, Station] = {}
        self._enrollers = ThreadPoolExecutor(ENROLLING_THREADS, "enrolment")
        self._away: dict[Station, Future[Result | None]] = {}  # having a turn on one of those
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="door", daemon=True)
        self._refresh_at_s = float("-inf")
        self._unlearnt_s: float | None = None  # since when an attempt has waited to be learnt from
        self._progress_s = time.monotonic()
        self._background_fault: str | None = None

    def start(self) -> None:
        self.warm()
        self._thread.start()

    def warm(self) -> None:
        """Loads the models that the site's mode needs, so that the first student does not wait."""
        if self.records.settings.door.uses_face:
            self.galleries.matchers.face.warm()
            keep_own_embedder(self.records.settings)
        if self.records.settings.door.uses_signature:
            self.galleries.matchers.signature.warm()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()
        self._enrollers.shutdown()
        for device in (self._camera, self._pad):
            if device:
                device.close()

    def health(self) -> Health:
        # It is no fault that a lent camera is away with its page, or that a kiosk which shows no
        # door screen has only stations.
        headless = self.screen_seen_s < 0 and any(s.was_linked for s in list(self._paired.values()))
        spared = self.lacks_a_camera and not self.is_linked and (self.was_linked or headless)
        camera = None if spared else self.camera_fault
        storage = self._judge.storage_fault or self._background_fault
        return Health(self._progress_s, camera, self.pad_fault, storage, self.lacks_a_camera)

    def station(self, paired: str) -> Station:
        """The one with this id. The caller has checked that it is paired."""
        return self._paired.get(paired) or self._paired.setdefault(paired, Station(self._shared))

    def step(self, now_s: float) -> None:
        """One turn of the loop, at this monotonic time."""
        began_s = time.perf_counter()
        for station in [station for station, turn in self._away.items() if turn.done()]:
            with self._contained(station, now_s):
                self._note(self._away.pop(station).result(), now_s)
        if now_s >= self._refresh_at_s:
            with self._contained(None, now_s):
                self._refresh(now_s)
        for station in self._stations():
            if now_s < station.failed_s + REST_AFTER_A_BUG_S:
                continue
            with self._contained(station, now_s):
                if station.is_enrolling and self._thread.is_alive():
                    self._hand_over(station, now_s)
                else:
                    self._note(station.turn(now_s, time.perf_counter() - began_s), now_s)
        quiet = not any(station.has_work for station in self._stations())
        if self._unlearnt_s is not None and (quiet or now_s - self._unlearnt_s > LEARN_WITHIN_S):
            self._unlearnt_s = None
            with self._contained(None, now_s):
                self._in_background(self._judge.learn)
        self._progress_s = time.monotonic()

    def _stations(self) -> list[Station]:
        """Those that are in this thread's hands."""
        return [each for each in (self, *list(self._paired.values())) if each not in self._away]

    @contextmanager
    def _contained(self, station: Station | None, now_s: float) -> Iterator[None]:
        """One attempt's bug must not shut the door on everyone after it, or at another station."""
        try:
            yield
        except Exception:
            if not self._thread.is_alive():
                raise
            log.exception("The door failed during an attempt." if station else "The door failed.")
            if station:
                station.fail(now_s)

    def _hand_over(self, station: Station, now_s: float) -> None:
        turn = self._away[station] = self._enrollers.submit(station.turn, now_s)
        turn.add_done_callback(lambda _: self._wake.set() if station.has_work else None)

    def _note(self, result: Result | None, now_s: float) -> None:
        if result:
            log.info("An attempt ended: %s.", result.outcome)
            self.on_result(result)
            self._unlearnt_s = self._unlearnt_s or now_s

    def _run(self) -> None:
        while not self._stop.is_set():
            self._wake.clear()
            self.step(time.monotonic())
            if not any(station.has_work for station in self._stations()):
                self._wake.wait(BUSY_TURN_S if self.is_polled else IDLE_TURN_S)
        self.records.close()

    def _refresh(self, now_s: float) -> None:
        """Follows the timetable, the devices, and whatever other programs have written."""
        self._refresh_at_s = now_s + REFRESH_S
        self._background_fault = None
        self._in_background(self._call_roll)
        self._in_background(lambda: self._drop_revoked(now_s))
        warning = None if self.records.clock.stamp().trusted else Message("clock-not-set")
        for station in self._stations():
            station.refresh(CANNOT_SAVE if self.health().storage_fault else warning)
        if any(station.is_watching(now_s) for station in self._stations()):
            self._in_background(lambda: note_watched(self.records, self._judge.roll))

    def _drop_revoked(self, now_s: float) -> None:
        running = set(self._paired)
        for revoked in running and running - {each.id for each in all_stations(self.records)}:
            if self._paired[revoked] in self._away:
                continue
            station = self._paired.pop(revoked)
            station.close_link()
            self._note(station.turn(now_s), now_s)  # an attempt under way goes to the lecturer
            station.stop_enrolment()
            station.turn(now_s)

    def _call_roll(self) -> None:
        roll, door = current_roll(self.records, self._judge.roll), self.records.settings.door
        if roll is not self._judge.roll:
            self.galleries.drop_stale(roll.lecture_of)
            self._judge.roll = roll
        in_use = any(station.in_use for station in self._stations())
        if roll.lecture_of and not door.require_id and not in_use:
            if by_face := roll.whose_check_is("both", "spot", "face"):
                self.galleries.faces(by_face)
            # One a turn, as rebuilding a whole class at once would stop the door for a minute.
            by_signature = roll.whose_check_is("signature")
            if by_signature and not self.galleries.rebuild_a_signature(by_signature):
                self.galleries.signatures(by_signature)

    def _in_background(self, work: Callable[[], object]) -> None:
        """Runs background work. A storage failure is noted, and the work is tried again later."""
        try:
            work()
        except StorageError as error:
            self._background_fault = str(error)
