"""What students are told before they agree, and at the door."""

from rollmark.messages import Message
from rollmark.records.reviews import PICTURE_DAYS
from rollmark.records.sheet_reviews import KEPT_HOURS
from rollmark.settings import Settings

OWN_NOTICE = "notice.txt"
SHEET_SIGNATURE_DAYS = 35  # long enough for five weekly lectures

_USED = {
    **dict.fromkeys(["both", "spot"], Message("notice-uses-both")),
    "face": Message("notice-uses-face"),
    "signature": Message("notice-uses-signature"),
}


def notice(settings: Settings) -> list[str]:
    """Paragraphs: those of `notice.txt` in the home folder, or else ones true to the settings."""
    own = settings.home / OWN_NOTICE
    if own.exists():
        text = own.read_text(encoding="utf-8-sig", errors="replace")
        return [paragraph for paragraph in text.split("\n\n") if paragraph.strip()]
    language = settings.site.language
    label = [] if language == "en" else [Message("machine-translated")]
    return [paragraph.words(language) for paragraph in (*label, *_paragraphs(settings))]


def _paragraphs(settings: Settings) -> list[Message]:
    privacy = settings.privacy
    site = settings.site.name or Message("notice-institution")
    days = privacy.attendance_days
    kept = Message("notice-kept-for", days=days) if days else Message("notice-kept-always")
    ask = Message("notice-rights", contact=privacy.contact or Message("notice-lecturer"))
    if settings.door.mode == "none":
        return [Message("notice-no-biometrics", site=site, kept=kept), ask]
    return [
        Message("notice-purpose", site=site, used=_USED[settings.door.mode]),
        Message("notice-choice"),
        Message("notice-pictures", days=PICTURE_DAYS),
        Message("notice-sheets", days=SHEET_SIGNATURE_DAYS, hours=KEPT_HOURS),
        Message("notice-further-uses"),
        Message(
            "notice-erasure",
            after=privacy.template_days_after_course,
            most=privacy.template_days_at_most,
            kept=kept,
        ),
        ask,
    ]
