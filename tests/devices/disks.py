"""A real server's dealings with its disk: watched by strace, or made to fail."""

import os
import re

from tests.devices.served import card, open_site, serving

FAULTS = {
    "full": "pwrite64:error=ENOSPC",
    "remounted read-only": "pwrite64:error=EROFS",
    "failing to flush": "fdatasync,fsync:error=EIO",
    "read-only file": None,
}
_STRACE = ["strace", "--follow-forks", "--seccomp-bpf", "--decode-fds=path", "-s", "5000"]


def _site(home, count):
    students = [f"s{number:03}" for number in range(count)]
    return open_site(home, students, door={"mode": "none"}), students


def flushed_before_green(home, count):
    """For each student: was their mark written, then flushed, before their name was sent green?"""
    records, students = _site(home, count)
    calls = "--trace=pwrite64,fdatasync,fsync,sendto"
    with serving(records, [*_STRACE, calls, "-o", home / "calls"]) as server:
        for student in students:
            assert server.result(typed=card(student))[0] == "present"
        server.http.get("/health")  # strace logs a call once it has returned
        lines = (home / "calls").read_text().splitlines()
        marks = dict(map(tuple, records.rows("SELECT student, id FROM marks")))
    return [_in_order(lines, marks[student], student.title()) for student in students]


def _in_order(lines, mark, name):
    written, flushed, flushing = False, False, set()
    for line in lines:
        thread, call = line.split(maxsplit=1)
        if call.startswith("pwrite64(") and "-wal>" in call and not flushed:
            written |= mark in call
        elif re.match(r"f(data)?sync\(.*-wal>", call) and written:
            flushing.add(thread)
        elif call.startswith("sendto(") and "present" in call and name in call:
            return flushed
        # Another thread's call may come between a call's start and its end.
        if thread in flushing and "<unfinished" not in call:
            flushing.remove(thread)
            flushed |= call.endswith("= 0")
    return False


def answers_on_a_bad_disk(home, fault, count):
    """What the door tells each student, its health afterwards, and the marks that it holds."""
    records, students = _site(home, count)
    if injected := FAULTS[fault]:
        calls = f"--trace={injected.partition(':')[0]}"
        under = [*_STRACE, calls, f"--inject={injected}", "-P", f"{records.path}-wal"]
        under += ["-o", os.devnull]
    else:
        records.close()
        records.path.chmod(0o400)
        under = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with serving(records, under) as server:
        answers = [server.result(typed=card(student)) for student in students]
        return answers, server.http.get("/health"), records.value("SELECT count(*) FROM marks")
