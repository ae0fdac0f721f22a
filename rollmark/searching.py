"""The one search for people: it ignores case, accents and the order of words."""

import unicodedata
from collections.abc import Callable
from functools import cache


def plain(text: str) -> str:
    """Lower case without accents: "Łukasz Sørensen" becomes "lukasz sorensen"."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return bare.translate(latin_spellings())


def matcher(search: str) -> Callable[[str], bool]:
    """Tells whether a text holds every word of the search."""
    words = plain(search).split()
    return lambda text: not words or all(map(plain(text).__contains__, words))


@cache
def latin_spellings() -> dict[int, str]:
    """ASCII for the Latin letters, such as ł and ø, whose accent Unicode cannot take off."""
    from anyascii import anyascii

    letters = (chr(point) for point in range(0xDF, 0x250))
    return {
        ord(letter): anyascii(letter).lower()
        for letter in letters
        if letter.islower() and not unicodedata.decomposition(letter)
    }
