"""What students are told before they agree, and at the door."""

from rollmark.records.reviews import PICTURE_DAYS
from rollmark.records.sheet_reviews import KEPT_HOURS
from rollmark.settings import Settings

OWN_NOTICE = "notice.txt"
SHEET_SIGNATURE_DAYS = 35  # long enough for five weekly lectures

_USED = {"both": "face and signature", "face": "face", "signature": "signature"}


def notice(settings: Settings) -> list[str]:
    """Paragraphs: those of `notice.txt` in the home folder, or else ones true to the settings."""
    own = settings.home / OWN_NOTICE
    if own.exists():
        text = own.read_text(encoding="utf-8-sig", errors="replace")
        return [paragraph for paragraph in text.split("\n\n") if paragraph.strip()]
    privacy = settings.privacy
    site = settings.site.name or "Your institution"
    kept = f"for {privacy.attendance_days} days" if privacy.attendance_days else "in the register"
    ask = (
        "You can see or correct everything that is held on you. "
        f"Ask {privacy.contact or 'your lecturer'}."
    )
    if settings.door.mode == "none":
        return [f"{site} records attendance here by card or PIN, and keeps it {kept}.", ask]
    return [
        f"{site} records attendance at this door. If you agree, it checks your "
        f"{_USED[settings.door.mode]} against encrypted templates made when you enrol. "
        "It recognises nobody until they start a check-in.",
        "You do not have to agree. A card, a PIN or your lecturer's tick gives the same record. "
        "You can withdraw at any time: your templates are then erased, and your attendance stays.",
        "No video is kept. When a check-in is left to your lecturer, a small encrypted picture of "
        f"the face and the signature is kept until it is settled, for {PICTURE_DAYS} days at most. "
        "A failed check never makes you absent by itself.",
        "If you agree but have not enrolled, your signatures on paper sheets are kept encrypted "
        f"for {SHEET_SIGNATURE_DAYS} days, to compare them with each other. A picture of a sheet "
        f"is kept encrypted while your lecturer checks it, for {KEPT_HOURS} hours at most.",
        "Two further uses each need your agreement: finding you in a photo of the class, and "
        "comparing your handwriting with an exam script for an examiner.",
        f"Templates are erased {privacy.template_days_after_course} days after your last lecture, "
        "or later if teaching has paused or you are expected back, "
        f"and always within {privacy.template_days_at_most} days of enrolling. "
        f"Attendance is kept {kept}.",
        ask,
    ]
