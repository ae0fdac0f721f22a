"""The LFW people who are kept out of the shipped population and calibration, to measure them on."""

from pathlib import Path

from training.datasets import people

Photos = dict[str, list[Path]]

LFW = "faces.lfw"
STUDENT_PHOTOS = 5  # three enrol and two probe
STRANGER_EVERY = 4


def unseen_people(data: Path) -> tuple[Photos, Photos]:
    """Students, with five photos each, and strangers, with one."""
    everyone = people(data, LFW).items()
    students = {name: photos for name, photos in everyone if len(photos) >= STUDENT_PHOTOS}
    singles = [(name, photos) for name, photos in everyone if len(photos) == 1]
    return students, dict(singles[::STRANGER_EVERY])


def training_people(data: Path) -> Photos:
    students, strangers = unseen_people(data)
    unseen = students | strangers
    return {name: photos for name, photos in people(data, LFW).items() if name not in unseen}
