"""The many ways in which readers spell one card's number."""

import re

_GROUPED_BYTES = re.compile(r"([0-9a-f]{2})+([:\- ]([0-9a-f]{2})+)+")
_BYTES = re.compile(r"([0-9a-f]{2}){2,}")
# A reader presses the keys of a US keyboard. This is what a French one has in their places.
_US, _FRENCH = "1234567890aqzwm:-", "&é\"'(-è_çàqawz,m)"
_ONLY_FRENCH = re.compile("[&é\"'(èçà]")


def plain_card(typed: str) -> str:
    """`04:A1:B2:C3`, `04a1b2c3` and `à'Q&BéC"` all give `04a1b2c3`."""
    card = typed.strip().casefold()
    if _ONLY_FRENCH.search(card) and not re.search("[0-9]", card):
        card = card.translate(str.maketrans(_FRENCH, _US))
    return re.sub(r"[:\- ]", "", card) if _GROUPED_BYTES.fullmatch(card) else card


def card_spellings(typed: str) -> list[str]:
    """Those under which the card may be stored, since 0.1.0 stored it as it was typed."""
    plain = plain_card(typed)
    spellings = [plain]
    if _BYTES.fullmatch(plain):
        spellings += [separator.join(re.findall("..", plain)) for separator in ":- "]
    french = [each.translate(str.maketrans(_US, _FRENCH)) for each in spellings]
    unmistakable = filter(_ONLY_FRENCH.search, french)
    return list(dict.fromkeys([typed.strip().casefold(), *spellings, *unmistakable]))


def looks_like_a_card(typed: str) -> bool:
    """Whether it is a serial number, and too long for a PIN."""
    return bool(re.fullmatch("[0-9a-f]{7,}", plain_card(typed)))
