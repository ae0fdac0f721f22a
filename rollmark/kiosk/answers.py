"""What a student is told when an attempt makes no mark. It never says which factor fell short."""

from rollmark.kiosk.screen import Result
from rollmark.messages import Message

ONCE_MORE = Result("once-more", Message("sign-as-usual"))
SIGN_TOO = Result("once-more", Message("some-also-sign"))  # whether drawn or doubtful

NO_MATCH = Result("try-again", Message("no-match"))
NOT_RECOGNISED = Result("try-again", Message("not-recognised"))
INCOMPLETE = Result("try-again", Message("signature-incomplete"))
STEPPED_IN = Result("try-again", Message("someone-stepped-in"))
LOST_SIGHT = Result("try-again", Message("lost-sight"))
NOT_THE_PIN = Result("try-again", Message("not-the-pin"))
NOT_ON_LIST = Result("try-again", Message("not-on-list"))
TOO_MANY_GUESSES = Result("try-again", Message("too-many-guesses"))

REFERRED = Result("ask-lecturer", Message("referred"))
NO_TRIES_LEFT = Result("ask-lecturer", Message("no-tries-left"))
NEVER_RECOGNISED = Result("ask-lecturer", Message("never-recognised"))
ALREADY_CORRECTED = Result("ask-lecturer", Message("already-corrected"))
LECTURE_ENDED = Result("ask-lecturer", Message("lecture-ended"))
NOT_RECORDED = Result("ask-lecturer", Message("not-recorded"))

HELD_FOR_TIME = Message("held-for-time")
