import json

import pytest

from rollmark.demo.lecture import COURSE
from rollmark.records.consents import consented
from rollmark.records.templates import enrolled_kinds
from rollmark.records.ways_in import WayIn, pin_is_right, way_in
from tests.door.classroom import AMIR, BEN, ELIN, STRANGER, Person, save_trace
from tests.factories import add_students


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def trials_file(folder, *trials):
    file = folder / "trials.jsonl"
    file.write_text("\n".join(json.dumps(trial, default=str) for trial in trials))
    return file


def test_enroll_takes_a_shells_list_of_files_but_only_with_consent(cli, records, tmp_path):
    add_students(records, COURSE, **{ELIN.id: "Elin Strand"})
    faces, traces = ELIN.files(tmp_path, range(3))
    command = "enroll", ELIN.id, "--face", *faces, "--signature", *traces
    refused = cli(*command)
    assert (refused.code, refused.err.count("\n")) == (1, 1)
    assert "--consent-given" in refused.err
    ran = cli(*command, "--consent-given", "--without", "class-photo")
    assert ran.out == f"Enrolled {ELIN.id} (faces: 3, signatures: 3).\n"
    assert consented(records, ELIN.id) == {"face", "signature", "handwriting"}


def test_bulk_enrolment_enrols_whom_it_can_and_says_why_not(cli, records, tmp_path):
    add_students(records, COURSE, **{"IT/2021/045": "Elin", "copy": "Copy", "torn": "Torn"})
    folder = tmp_path / "class"
    ELIN.files(folder / "IT/2021/045", range(2))
    (folder / "IT/2021/045/face-9.jpg").write_bytes(b"")
    AMIR.files(folder / "copy", range(3))
    Person(5).files(folder / "unlisted", range(1))
    (folder / "torn").mkdir()
    (folder / "torn/Face.jpg").write_bytes(b"\xff\xd8\xff")
    ran = cli("enroll", "--from", folder, "--consent-given", "--json")
    answers = {line["id"]: line for line in lines(ran)}
    assert (ran.code, answers["IT/2021/045"]["faces"]) == (0, 2)
    assert "face-9.jpg" in answers["IT/2021/045"]["notes"][0]
    assert f"already enrolled as student {AMIR.id}" in answers["copy"]["error"]
    assert "no student unlisted" in answers["unlisted"]["error"]
    assert "Face.jpg" in answers["torn"]["error"]
    assert enrolled_kinds(records, ["copy", "torn"]) == {"copy": set(), "torn": set()}


@pytest.mark.parametrize("kind", [0, 1], ids=["face", "signature"])
def test_compare_scores_each_trial_and_goes_on_past_a_bad_file(cli, tmp_path, home, kind):
    *references, genuine = AMIR.files(tmp_path / "amir", range(6))[kind]
    (other,) = BEN.files(tmp_path / "ben", range(1))[kind]
    probes = genuine, tmp_path / f"missing{other.suffix}", other
    file = trials_file(tmp_path, *({"references": references, "probe": p} for p in probes))
    name = ["face", "signature"][kind]
    same, missing, different = lines(cli("compare", name, "--trials", file, "--json"))
    assert (same["accepted"], different["accepted"]) == (True, False)
    assert same["confidence"] > 0.9 > 0.1 > different["confidence"]
    assert missing["score"] is None
    assert "missing" in missing["error"]
    assert lines(cli("compare", name, genuine, *references, "--json")) == [same]
    assert not home.exists()


def test_a_trials_file_with_a_bad_line_is_refused_before_any_is_run(cli, tmp_path):
    file = trials_file(tmp_path, {"references": ["a"], "probe": "b"}, {"references": []})
    ran = cli("compare", "face", "--trials", file, "--json")
    assert (ran.code, ran.out) == (1, "")
    assert "line 2, references" in ran.err


def test_identify_decides_in_the_mode_that_the_samples_imply(cli, records, tmp_path):
    (face,), (trace,) = AMIR.files(tmp_path / "amir", [6])
    (strange,), _ = STRANGER.files(tmp_path / "stranger", [0])
    forged = save_trace(tmp_path / "forged.csv", AMIR.forgery())
    honest = {"face": [face], "signature": trace}
    trials = [{"face": [face]}, {"signature": trace}, honest, honest]
    trials += [{"face": [face], "signature": forged}, {"face": [strange], "signature": trace}]
    before = list(records.connection.iterdump())
    file = trials_file(tmp_path, *trials, {"face": [strange]})
    answers = lines(cli("identify", "--course", COURSE, "--trials", file, "--json"))
    assert [answer["accepted"] for answer in answers] == [True] * 4 + [False] * 3
    assert [answer["candidate"] for answer in answers[:5]] == [AMIR.id] * 5
    assert answers[2] == answers[3]
    assert answers[2]["score"] > answers[4]["score"]
    assert list(records.connection.iterdump()) == before


def test_identify_takes_as_many_signatures_as_the_door_would_ask_for(cli, records, tmp_path):
    (face, _), own = AMIR.files(tmp_path, [6, 7])
    forged = [save_trace(tmp_path / f"forged-{n}.csv", AMIR.forgery(n)) for n in range(3)]
    (tmp_path / "dot.csv").write_text("t_ms,x,y,pen_down\n0,1,1,1\n10,1,1,1\n")
    offers = [[own[0], "missing.csv"], [forged[0], *own], [*forged, own[0]]]
    offers += [[tmp_path / "dot.csv", own[0]], [], ["missing.csv", own[0]]]
    file = trials_file(tmp_path, *({"face": [face], "signature": each} for each in offers))
    answers = lines(cli("identify", "--course", COURSE, "--trials", file, "--json"))
    assert [each["accepted"] for each in answers] == [True, True, False, True, True, False]
    assert [each["signatures_used"] for each in answers] in ([1, n, 3, 2, 0, 0] for n in (2, 3))
    assert [answers[n]["cue_needed"] for n in (0, 2, 4)] == [False, False, True]


def test_a_pin_replaces_the_templates_and_enrolling_again_ends_it(cli, records, tmp_path):
    pin = cli("student", "pin", AMIR.id).out.strip()
    assert pin_is_right(records, AMIR.id, pin)
    assert enrolled_kinds(records, [AMIR.id]) == {AMIR.id: set()}
    (face,), _ = AMIR.files(tmp_path, range(1))
    cli("enroll", AMIR.id, "--face", face, "--consent-given")
    assert not pin_is_right(records, AMIR.id, pin)


def test_a_card_belongs_to_one_student(cli, records):
    cli("student", "card", AMIR.id, "04A1B2C3")
    cli("student", "exempt", AMIR.id)
    assert f"belongs to student {AMIR.id}" in cli("student", "card", BEN.id, "04a1b2c3").err
    assert "own number" in cli("student", "card", BEN.id, BEN.id).err
    assert way_in(records, AMIR.id) == WayIn(has_card=True, cue_exempt=True)
    assert way_in(records, BEN.id) == WayIn()
