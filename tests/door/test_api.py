import pytest

import rollmark
from rollmark.demo.lecture import COURSE
from tests.door.classroom import AMIR, ELIN


def test_a_program_goes_from_a_roster_to_a_register(tmp_path):
    (tmp_path / "class.csv").write_text("id,name\n0012345,Elin Strand\n")
    (tmp_path / "term.csv").write_text("date,start,end\n2026-10-05,09:00,10:00\n")
    (*faces, face), (*signatures, signature) = ELIN.files(tmp_path, range(6))
    with rollmark.Site(tmp_path / "site") as site:
        assert "1 joined" in site.import_roster("CS101", tmp_path / "class.csv")
        site.import_timetable("CS101", str(tmp_path / "term.csv"))
        assert site.enroll("0012345", faces, signatures, consent=["face", "signature"]) == []
        match = site.identify("CS101", [face], signature)
        assert (match.candidate, match.accepted) == ("0012345", True)
        assert site.compare("signature", signature, signatures).accepted
        (row,) = site.register("CS101").rows
        assert (row.student.name, len(row.statuses)) == ("Elin Strand", 1)
        site.export("CS101", tmp_path / "register.csv")
        assert "0012345" in (tmp_path / "register.csv").read_text()
        assert site.forget("0012345") == 2
        with pytest.raises(rollmark.SampleError, match="Nobody"):
            site.identify("CS101", face)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda site, face: site.enroll(AMIR.id, face, consent=[]), rollmark.InputError),
        (lambda site, face: site.enroll("nobody", face, consent=["face"]), rollmark.NotFoundError),
        (lambda site, face: site.enroll(AMIR.id, face, consent="face"), rollmark.InputError),
        (lambda site, face: site.identify(COURSE), rollmark.InputError),
        (lambda site, face: site.compare("voice", face, [face]), rollmark.InputError),
        (lambda site, face: site.compare("face", face, []), rollmark.SampleError),
        (lambda site, face: site.compare("face", "missing.jpg", [face]), rollmark.SampleError),
    ],
)
def test_every_mistake_is_one_of_our_errors(records, tmp_path, call, error):
    records.connection.executescript("DELETE FROM consents")
    (face,), _ = AMIR.files(tmp_path, range(1))
    with rollmark.Site() as site, pytest.raises(error):
        call(site, face)
