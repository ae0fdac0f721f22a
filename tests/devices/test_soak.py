from tests.devices.soak import Soak, frames_alive


def test_lectures_and_unpluggings_leave_no_frames_files_or_threads_behind(records, matchers):
    before = frames_alive()
    soak = Soak(records, students=2, matchers=matchers)
    first, *_, last = soak.run(lectures=5, frames=600, unplug_every=1, cue_every=3)
    assert records.value("SELECT count(*) FROM marks") == 10
    assert soak.while_unplugged == ["ask-lecturer"] * 5
    assert all(map(int.__le__, last.files_and_threads, first.files_and_threads))
    assert frames_alive() - before <= 2
