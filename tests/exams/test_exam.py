import json
import re
import shutil
import sys

import pytest

from rollmark.appliance.expiry import expire
from rollmark.enrollment.rights import forget
from rollmark.errors import InputError
from rollmark.exams.checking import Checker
from rollmark.exams.files import File, by_student, list_folder
from rollmark.exams.results import script_results
from rollmark.exams.scripts import Script
from rollmark.models.packing import as_array, pack, unpack
from rollmark.records.exams import Exam, open_scripts
from rollmark.records.templates import enrolled_kinds
from tests.exams.conftest import NAMES
from tests.exams.hands import save, written
from tests.factories import add_students, operator

FINAL = Exam("CS101", "final")


def lines(ran):
    assert ran.code == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def stored(records):
    return {
        row[0] for row in records.rows("SELECT student FROM exam_scripts WHERE sealed NOT NULL")
    }


def test_an_exam_ranks_the_stand_ins_first_and_says_what_it_could_not_read(checked, cli):
    ranked = lines(cli("exam", "results", "final", "--course", "CS101", "--json"))
    found = {line["id"]: line for line in ranked}
    assert set(list(found)[:2]) == {"ben", "cy"}
    assert list(found)[2:] == ["ada", "dee", "eve", "fay"]
    assert [line["answer"] for line in ranked[:4]] == ["different writer"] * 2 + ["same writer"] * 2
    assert [line["worth_a_look"] for line in ranked[:4]] == [True, True, True, False]
    assert (found["ben"]["same_hand_as"], found["ada"]["same_hand_as"]) == (["ada"], ["ben"])
    assert (found["cy"]["other_hand_pages"], found["dee"]["pages"]) == ([2], [2])
    assert found["ada"]["modules"]["signature"] is not None
    assert found["dee"]["modules"]["signature"] is None
    assert "too little writing" in found["eve"]["error"]
    assert "No handwriting is enrolled" in found["fay"]["error"]


def test_a_second_run_reads_only_what_is_new(checked, sat, cli, tmp_path):
    folder = shutil.copytree(sat.scripts, tmp_path / "final")
    (folder / "ben.png").write_bytes(b"not a picture")
    assert (
        cli("exam", "enroll", "fay", save(tmp_path / "fay.png", written(5)), "--consent-given").code
        == 0
    )
    ran = cli("exam", "check", folder, "--course", "CS101", "--json")
    found = {line["id"]: line for line in lines(ran)}
    assert "4 of 6 were checked before" in ran.err
    assert "Left out seating plan.png" in ran.err
    assert found["fay"]["answer"] == "same writer"
    assert "ben.png is not a picture" in found["ben"]["error"]


def test_a_report_stands_alone_and_accuses_nobody(checked, cli, tmp_path):
    ran = cli("exam", "results", "final", "--course", "CS101", "--out", tmp_path / "out")
    reports = {file.stem: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert set(reports) == {"ada", "ben", "cy", "dee"}
    for text in [ran.out, *reports.values()]:
        assert "cheat" not in re.sub(r'base64,[^"]*', "", text).lower()
        assert "http:" not in text
    assert "Ben &lt;b&gt;Ng" in reports["ben"]
    assert "times the change that is usual" in reports["ben"]
    assert "The hand changes: page 2" in reports["cy"]
    assert "The signature on the cover" in reports["ada"]
    assert "The signature on the cover" not in reports["dee"]
    assert "No signature counts" in reports["dee"] and "no enrolled one" in reports["dee"]


def test_a_report_gives_its_sources_and_no_jargon(checked, home, cli, tmp_path):
    (home / "rollmark.toml").write_text('[site]\nname = "Lakeside <College>"\n')
    cli("exam", "results", "final", "--course", "CS101", "--out", tmp_path)
    page = (tmp_path / "ada.html").read_text().partition("<body>")[2]
    text = re.sub(r"<[^>]*>", "", page)
    assert "Lakeside &lt;College&gt;" in text and len(re.findall(r"\d+ \w+ 20\d\d", text)) == 2
    assert "ada/1.png, ada/signature.png" in text and "Files of the referenceada.png" in text
    assert not re.findall("likelihood|shapley|module|abstain|texture|model|trait|drift", text, re.I)


def test_students_with_no_script_are_listed_last(checked, cli):
    add_students(checked, gus="Gus Hale")
    forget(operator(checked), "ben")
    results = "exam", "results", "final", "--course", "CS101"
    assert re.search("Gus Hale +no script", cli(*results).out)
    assert len(lines(cli(*results, "--json"))) == 5
    ran = cli(*results, "--json", "--missing")
    ben, gus = lines(ran)[-2:]
    assert [line["id"] for line in lines(ran) if line.get("missing")] == ["ben", "gus"]
    assert "withdrew" in ben["error"] and "is missing" in gus["error"]
    assert "Compared 3 of 5 scripts" in ran.err and "No script: ben, gus." in ran.err


def test_a_score_that_0_1_0_gave_a_signature_without_references_counts_for_nothing(checked):
    arrays = unpack(open_scripts(checked, FINAL, only="ada")[0].script)
    facts = json.loads(arrays["facts"].tobytes())

    def signed(stored):
        old = as_array(json.dumps(facts | {"signed": stored}))
        return Script.from_bytes(pack(arrays | {"facts": old})).signed

    assert (signed([-3.0, None]), signed([-3.0, 1.0]).llr) == (None, 1.0)


def test_forgetting_a_student_erases_their_reference_and_scripts(checked):
    forget(operator(checked), "ben")
    assert enrolled_kinds(checked, ["ben"]) == {"ben": set()}
    assert stored(checked) == {"ada", "cy", "dee"}
    assert not any(finding.partners for finding in script_results(operator(checked), FINAL))


def test_a_signature_is_erased_and_left_unread_once_its_consent_is_withdrawn(checked, sat):
    forget(operator(checked), "ada", ["signature"])
    assert "ada" not in stored(checked)
    Checker(operator(checked), FINAL).check(
        "ada", by_student(list_folder(sat.scripts), NAMES)[0]["ada"]
    )
    ada = next(
        finding
        for finding in script_results(operator(checked), FINAL)
        if finding.student.id == "ada"
    )
    assert ada.compared.script.signed is None
    assert "has not agreed" in ada.remarks[-1]


def test_scripts_expire_with_the_references(checked):
    with checked.writing() as sql:
        sql.execute("UPDATE templates SET enrolled_at = 0 WHERE student = 'cy'")
    expire(operator(checked), at_once=True)
    assert stored(checked) == {"ada", "ben", "dee"}


def test_the_database_holds_no_readable_picture(checked):
    assert b"\x89PNG" not in checked.path.read_bytes()


def test_removing_an_exam_keeps_the_references(checked, cli):
    assert lines(cli("exam", "list", "--course", "CS101", "--json"))[0]["scripts"] == 6
    assert cli("exam", "remove", "final", "--course", "CS101").code == 0
    assert (
        "no checked exam called final" in cli("exam", "results", "final", "--course", "CS101").err
    )
    assert enrolled_kinds(checked, ["dee"]) == {"dee": {"handwriting"}}


def test_nothing_is_enrolled_without_consent_or_writing(records, cli, tmp_path):
    add_students(records, **NAMES)
    page, blank = (
        save(tmp_path / "a.png", written(0)),
        save(tmp_path / "b.png", written(0, lines=0)),
    )
    assert "without consent" in cli("exam", "enroll", "ada", page).err
    assert "too little writing" in cli("exam", "enroll", "ada", blank, "--consent-given").err
    assert "no student zed" in cli("exam", "enroll", "zed", page, "--consent-given").err
    assert records.value("SELECT count(*) FROM consents") == 0


def test_a_folder_enrols_whoever_it_can_and_notes_pages_in_two_hands(records, cli, tmp_path):
    add_students(records, **NAMES)
    save(tmp_path / "known" / "ada.tiff", written(0), written(1, 1))
    save(tmp_path / "known" / "ben.png", written(0, lines=0))
    ada, ben = lines(
        cli("exam", "enroll", "--from", tmp_path / "known", "--consent-given", "--json")
    )
    assert (ada["pages"], ben["enrolled"]) == (2, False)
    assert "Page 2 is unlike the first" in ada["notes"][0]


def test_trials_go_on_past_an_unreadable_page(sat, cli, tmp_path):
    probes = ["ada/1.png", "eve.png", "gone.png", "fay.png"]
    trials = [
        {"references": [f"{sat.known}/ada.png"], "probe": f"{sat.scripts}/{p}"} for p in probes
    ]
    (tmp_path / "trials").write_text("\n".join(map(json.dumps, trials)))
    own, blank, gone, other = lines(
        cli("compare", "handwriting", "--trials", tmp_path / "trials", "--json")
    )
    assert (own["accepted"], other["accepted"]) == (True, False)
    assert own["confidence"] > 0.9 > 0.1 > other["confidence"]
    assert blank["score"] is gone["score"] is None
    assert blank["error"].startswith("eve.png: There is too little writing")


def test_a_missing_extra_prints_its_install_command(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("ROLLMARK_CACHE", str(tmp_path))
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    ran = cli("exam", "models")
    assert (ran.code, "[exam]" in ran.err) == (1, True)


def test_files_go_to_the_longest_id_that_starts_their_name_in_page_order():
    names = ["12/10.jpg", "12/9.jpg", "12-3 Ada.pdf", "123.pdf", "E/17/5_1.png", "12/.DS_Store"]
    theirs, strays = by_student([File(name, 0, 0) for name in names], ["12", "12-3", "E/17/5"])
    assert {student: [file.name for file in files] for student, files in theirs.items()} == {
        "12": ["12/9.jpg", "12/10.jpg"],
        "12-3": ["12-3 Ada.pdf"],
        "E/17/5": ["E/17/5_1.png"],
    }
    assert strays == ["123.pdf"]


def test_a_folder_of_nobodys_files_is_refused():
    with pytest.raises(InputError, match=r"Name them like 0012345\.pdf"):
        by_student([File("scan001.pdf", 0, 0)], ["12"])


def test_enrolling_the_stand_ins_hand_does_not_clear_the_script(checked, sat, cli, tmp_path):
    def ben(*command):
        found = lines(cli("exam", *command, "--course", "CS101", "--json"))
        return next(line for line in found if line["id"] == "ben")

    before = ben("results", "final")
    cli("exam", "enroll", "ben", sat.known / "ada.png", "--consent-given")
    after = ben("results", "final")
    assert (after["answer"], after["score"]) == ("different writer", before["score"])
    assert "enrolled again since" in after["remarks"][-1]
    again = ben("check", sat.scripts)
    assert (again["answer"], again["worth_a_look"]) == ("same writer", True)
    assert "enrolled before" in again["remarks"][-1]
    cli("exam", "enroll", "ben", sat.known / "ben.png", "--consent-given")
    assert checked.value("SELECT count(*) FROM exam_references") == 1
    forget(operator(checked), "ben")
    assert checked.value("SELECT count(*) FROM exam_references") == 0


def test_a_folder_enrolled_again_skips_whoever_withdrew_and_changes_nothing(checked, sat, cli):
    forget(operator(checked), "ben")
    forget(operator(checked), "cy", ["signature"])
    held = [checked.rows(f"SELECT * FROM {table}") for table in ("templates", "consents")]
    said = lines(
        cli("exam", "enroll", "--from", sat.known, "--consent-given", "--with-signature", "--json")
    )
    assert [line["id"] for line in said if not line.get("unchanged")] == ["ben"]
    assert "withdrew" in said[1]["error"]
    assert [checked.rows(f"SELECT * FROM {table}") for table in ("templates", "consents")] == held
