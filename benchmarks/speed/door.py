"""In classes of 50 and 500: a check-in beside the peer, and `rollmark serve` while it waits."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.face_peer import FacePeer
from benchmarks.served_door import peak_mb, processor_s, served_door
from rollmark.camera.photos import read_photo
from rollmark.demo.lecture import COURSE, ENROLLED, enrol_class, student_id
from rollmark.enrollment.gallery import Galleries
from rollmark.importing.rosters import ListedStudent, Roster, import_roster
from rollmark.records.clock import SimulatedClock
from rollmark.records.consents import record_consent
from rollmark.records.database import Records
from rollmark.records.lectures import end_lecture, start_lecture
from rollmark.records.templates import save_template
from rollmark.samples import Image
from rollmark.settings import load_settings
from rollmark.simulation.doorway import Doorway
from rollmark.simulation.portraits import portraits
from rollmark.simulation.scenes import Head, empty_room
from rollmark.simulation.signatures import invented_signature
from tests.factories import operator
from training.datasets import people

VISITORS = 8
FPS = 30
IDLE_S = 10


def run(data: Path) -> Iterator[dict[str, object]]:
    photos = [own[0] for own in people(data, "faces.lfw").values()]
    with tempfile.TemporaryDirectory() as home, FacePeer() as peer:
        # Yesterday, or a lecture would merge with the server's.
        records = Records(load_settings(Path(home)), SimulatedClock(time.time() - 86_400))
        galleries = Galleries(records)
        enrol_class(galleries, VISITORS)
        for enrolled, size in ((VISITORS, 50), (50, 500)):
            _add_classmates(galleries, photos[enrolled:size])
            yield from _in_python(galleries, size, peer)
            yield _through_the_server(Records(records.settings), size)


def _add_classmates(galleries: Galleries, photos: list[Path]) -> None:
    """They never come, so one quick embedding each and a borrowed signature will do."""
    records, face = galleries.records, galleries.matchers.face
    entries = [ListedStudent(photo.parent.name, "A classmate") for photo in photos]
    import_roster(operator(records), COURSE, Roster(entries), add=True)
    signature = galleries.matchers.signature.model_id, galleries.signature(student_id(0)).to_bytes()
    with records.writing():
        for entry, bgr in zip(entries, map(read_photo, photos), strict=True):
            template = face.template([face.embed(bgr, face.landmarks(bgr, (70, 75, 110, 110)))])
            record_consent(records, entry.id, ["face", "signature"], who="benchmark")
            save_template(records, entry.id, "face", face.model_id, template.to_bytes(), who="")
            save_template(records, entry.id, "signature", *signature, who="")


def _in_python(galleries: Galleries, size: int, peer: FacePeer) -> Iterator[dict[str, object]]:
    """Every turn of the loop from stepping up to green: tracking, liveness, signature and mark."""
    records, photos = galleries.records, portraits()
    records.clock.at += 3600
    lecture = start_lecture(records, COURSE)
    doorway = Doorway(records, fps=FPS, matchers=galleries.matchers)
    doorway.wait(0.1)
    frames: list[Image] = []
    turns_s: list[float] = []
    step = doorway.kiosk.step

    def timed_step(now_s: float) -> None:
        frames.append(doorway.camera.waiting.bgr)
        started_s = time.process_time()
        step(now_s)
        turns_s.append(time.process_time() - started_s)

    doorway.kiosk.step = timed_step
    ours_s, peer_s, counts, marked = [], [], [], 0
    for person in range(VISITORS):
        del frames[:], turns_s[:]
        head = Head(photos[person][ENROLLED], seed=size + person)
        marked += doorway.attempt(head, invented_signature(person, size)).outcome == "present"
        started_s = peer.clock()
        peer.encodings(frames, shrink=4)
        peer_s.append(peer.clock() - started_s)
        ours_s.append(sum(turns_s))
        counts.append(len(frames))
        doorway.show(None)
    end_lecture(records, lecture.id)
    ours, theirs = statistics.median(ours_s), statistics.median(peer_s)
    yield {
        "name": f"door: a whole check-in's frames, class of {size}, Python",
        "peer": f"{peer.name}, quarter-size frames",
        "ratio": round(theirs / ours, 2),
        "ms": round(1000 * ours),
        "peer_ms": round(1000 * theirs),
        "ms_a_frame": round(1000 * sum(ours_s) / sum(counts), 1),
        "marked": f"{marked} of {VISITORS}",
    }


def _through_the_server(records: Records, size: int) -> dict[str, object]:
    """With a lecture open and the preview watched. The benchmark `stations` times check-ins."""
    lecture = start_lecture(records, COURSE)
    with served_door(records, empty_room()) as (door, ready_s):
        door.wait(lambda screen: screen["phase"] == "idle" and not screen["warning"])
        idle_from_s = processor_s(door.pid)
        time.sleep(IDLE_S)
        idle_share, mb = (processor_s(door.pid) - idle_from_s) / IDLE_S, peak_mb(door.pid)
    end_lecture(records, lecture.id)
    return {
        "name": f"door: waiting for a class of {size}, web",
        "ready_s": round(ready_s, 1),
        "peak_mb": round(mb),
        "core_percent": round(100 * idle_share, 1),
    }
