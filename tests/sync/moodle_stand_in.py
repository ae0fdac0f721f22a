"""A stand-in for Moodle's REST service with mod_attendance, quirks included. It is not Moodle."""

import itertools
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

TOKEN = "0123456789abcdef0123456789abcdef"
MODULE, INSTANCE, COURSE, ACCOUNT = 512, 7, 3, 2


class Refusal(Exception):
    pass


class MoodleStandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/moodle"
        self.statuses = {"P": 25, "L": 27, "E": 28, "A": 26}
        self.users, self.sessions, self.calls = [], {}, []
        self.ids = itertools.count(100)
        self.groupmode = 0
        self.shows_id_numbers = True
        self.keeps_marks = True
        self.raw_reply = None  # (HTTP status, body) for every call
        self.refusals = {}  # function: errorcode
        self.lose_reply_to = None  # a function: its next call takes effect, but is not answered
        self.before = {}  # function: what happens in Moodle just before its next call

    def enrol(self, idnumber, name, groups=(), role="student", active=True, visible=True):
        user = {"id": next(self.ids), "fullname": name, "idnumber": idnumber}
        user["groups"] = [{"id": group, "name": f"Lab {group}"} for group in groups]
        self.users.append({**user, "role": role, "active": active, "visible": visible})

    def new_session(self, start, duration=3600, group=0, description=""):
        session = {"id": next(self.ids), "groupid": group, "sessdate": int(start), "log": {}}
        self.sessions[session["id"]] = {**session, "duration": duration, "description": description}
        return session["id"]

    def mark_by_hand(self, session, idnumber, acronym, remarks=None):
        user = next(user["id"] for user in self.users if user["idnumber"] == idnumber)
        self.sessions[session]["log"][user] = [self.statuses[acronym], remarks]

    def marks(self, session=None):
        (found,) = [self.sessions[session]] if session else self.sessions.values()
        numbers = {user["id"]: user["idnumber"] for user in self.users}
        acronyms = {status: acronym for acronym, status in self.statuses.items()}
        return {numbers[user]: acronyms[row[0]] for user, row in found["log"].items()}

    def answer(self, form):
        function = form.pop("wsfunction")
        self.calls.append(function)
        self.before.pop(function, lambda: None)()
        try:
            if form.pop("wstoken") != TOKEN:
                raise Refusal("invalidtoken")
            if function in self.refusals:
                raise Refusal(self.refusals[function])
            return getattr(self, function)(**form)
        except (Refusal, TypeError, ValueError, KeyError) as error:
            codes = {Refusal: str(error), KeyError: "invalidrecord"}
            code = codes.get(type(error), "invalidparameter")
            return {"exception": "moodle_exception", "errorcode": code, "message": "Ungültig"}

    def core_webservice_get_site_info(self):
        return {"userid": ACCOUNT}

    def core_course_get_course_module(self, cmid):
        module = {"instance": INSTANCE, "course": COURSE, "modname": "attendance"}
        return {"cm": {**{MODULE: module}[int(cmid)], "groupmode": self.groupmode}}

    def core_enrol_get_enrolled_users(self, courseid, **form):
        pairs = range(len(form) // 2)
        options = {form[f"options[{n}][name]"]: form[f"options[{n}][value]"] for n in pairs}
        users = {COURSE: self.users}[int(courseid)]
        if options.get("withcapability") == "mod/attendance:canbelisted":
            users = [user for user in users if user["role"] == "student"]
        if options.get("onlyactive") == "1":
            users = [user for user in users if user["active"]]
        page = users[int(options["limitfrom"]) :][: int(options["limitnumber"])]
        fields = set(options["userfields"].split(","))
        if not self.shows_id_numbers:
            fields.remove("idnumber")
        shown = [user for user in page if user["visible"]]  # after the limit, as Moodle does
        return [{name: user[name] for name in fields if user.get(name)} for user in shown]

    def mod_attendance_get_sessions(self, attendanceid):
        return [
            self.mod_attendance_get_session(s) for s in {INSTANCE: self.sessions}[int(attendanceid)]
        ]

    def mod_attendance_get_session(self, sessionid):
        session = dict(self.sessions[int(sessionid)], lasttaken=None, statusset=0)
        session["statuses"] = [{"id": id_, "acronym": name} for name, id_ in self.statuses.items()]
        session["attendance_log"] = [
            {"studentid": user, "statusid": str(status), "remarks": remarks, "id": str(user)}
            for user, (status, remarks) in session.pop("log").items()
        ]
        session["users"] = [
            {"id": user["id"]}
            for user in self.users
            if user["role"] == "student"
            and session["groupid"] in (0, *(group["id"] for group in user["groups"]))
        ]
        return session

    def mod_attendance_add_session(
        self, attendanceid, sessiontime, description="", duration=0, groupid=0, addcalendarevent="1"
    ):
        group = int(groupid)
        wrong_group = {0: group != 0, 1: group == 0, 2: False}[self.groupmode]
        if wrong_group or int(attendanceid) != INSTANCE or addcalendarevent not in "01":
            raise Refusal("invalidparameter")
        return {"sessionid": self.new_session(int(sessiontime), int(duration), group, description)}

    def mod_attendance_update_user_status(
        self, sessionid, studentid, takenbyid, statusid, statusset
    ):
        """Overwrites silently, checks neither enrolment nor status, and answers null."""
        if int(takenbyid) != ACCOUNT or statusset != ",".join(map(str, self.statuses.values())):
            raise Refusal("invaliduser")
        if self.keeps_marks:
            log = self.sessions[int(sessionid)]["log"]
            log.setdefault(int(studentid), [None, None])[0] = int(statusid)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        moodle = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode(), True))
        function = form.get("wsfunction")
        if moodle.raw_reply:
            status, body = moodle.raw_reply
        elif self.path != "/moodle/webservice/rest/server.php":
            status, body = 404, "<html>Not found</html>"
        elif form.pop("moodlewsrestformat", None) != "json":
            status, body = 200, "<?xml version='1.0'?><RESPONSE/>"
        else:
            status, body = 200, json.dumps(moodle.answer(form))
        if function == moodle.lose_reply_to:
            moodle.lose_reply_to = None
            return
        self.send_response(status)
        if status == 303:
            self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
