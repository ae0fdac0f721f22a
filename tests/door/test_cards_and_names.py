import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollmark.enrollment.ways_in import set_card
from rollmark.errors import InputError
from rollmark.messages import Message
from rollmark.records.cards import plain_card
from rollmark.records.given_names import without_family_name
from rollmark.records.lectures import start_lecture
from rollmark.records.reviews import MAX_WAITING, ask_lecturer, list_reviews
from rollmark.records.ways_in import card_holder
from tests.door.classroom import AMIR, BEN
from tests.factories import operator

SPELLINGS = ["04A1B2C3", "04:A1:B2:C3", "04-a1-b2-c3", "04 A1 B2 C3", "à'Q&BéC\"", "à'MQ&MBéMC\""]


@pytest.mark.parametrize("stored", SPELLINGS)
def test_a_card_is_one_card_in_any_spelling_even_as_0_1_0_stored_it(records, stored):
    with records.writing() as sql:
        digest = records.key.digest(f"card {stored.casefold()}")
        sql.execute("INSERT INTO ways_in (student, card_digest) VALUES (?, ?)", [AMIR.id, digest])
    assert {card_holder(records, typed) for typed in SPELLINGS} == {AMIR.id}
    with pytest.raises(InputError, match="already belongs"):
        set_card(operator(records), BEN.id, "04a1 b2c3")


def test_separators_count_where_they_are_not_between_bytes():
    assert plain_card("12-345") != plain_card("123-45")


@given(st.text("0123456789abcdefQ:- àé&'", max_size=12))
def test_a_plain_card_is_its_own_spelling(typed):
    assert plain_card(plain_card(typed)) == plain_card(typed)


@pytest.mark.parametrize(
    ("name", "given_name"),
    [
        ("Thị Ánh Nguyễn", "Thị Ánh"),
        ("Nguyễn Thị Ánh", "Thị Ánh"),
        ("Ada Obi", "Ada"),
        ("Jörg van Beek", "Jörg"),
        ("Ana María de la Cruz", "Ana María"),
        ("Martin Luther King Jr.", "Martin Luther"),
        ("Sukarno", "Sukarno"),
        ("李明", "李明"),
    ],
)
def test_a_name_that_no_list_has_split_loses_only_its_family_name(name, given_name):
    assert without_family_name(name) == given_name


def test_a_flood_of_attempts_keeps_the_first_and_the_latest(records):
    lecture = start_lecture(records, "DEMO101").id
    for at in range(100):
        ask_lecturer(records, lecture, AMIR.id, Message("wrong-pin"), at=at)
    times = [review.at for review in list_reviews(records, lecture)]
    assert (len(times), times[0], times[-1]) == (MAX_WAITING, 0, 99)
