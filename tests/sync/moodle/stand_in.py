"""A stand-in for Moodle's REST service with mod_attendance 2026042102. It is not Moodle.

Each check, and its error code, is one that their sources make, in the same order.
"""

import html
import itertools
import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

TOKEN = "0123456789abcdef0123456789abcdef"
MODULE, INSTANCE, COURSE, ACCOUNT = 512, 7, 3, 2
GROUP_FUNCTIONS = {"core_group_get_activity_groupmode", "core_group_get_activity_allowed_groups"}
NO_GROUPS, SEPARATE, VISIBLE = 0, 1, 2


class Refusal(Exception):
    pass


class MoodleStandIn(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/moodle"
        self.statuses = {"P": 25, "L": 27, "E": 28, "A": 26}  # set 0
        self.second_set = {"P": 35, "L": 37, "E": 38, "A": 36}
        self.users, self.sessions, self.calls = [], {}, []
        self.ids = itertools.count(100)
        self.group_names = {}  # by id; group 2 is otherwise "Lab 2"
        self.groupmode, self.forced_groupmode = NO_GROUPS, None  # the activity's; the course's
        self.grouping = self.default_grouping = None  # the same two, each a set of group ids
        self.token, self.token_expired = TOKEN, False
        self.may_use_rest = self.policy_accepted = True
        self.not_in_service = set()
        self.shows_id_numbers = True
        self.keeps_marks = True
        self.raw_reply = None  # (HTTP status, body) for every call
        self.refusals = {}  # function: errorcode
        self.lose_reply_to = None  # a function: its next call takes effect, but is not answered
        self.before = {}  # function: what happens in Moodle just before its next call

    def enrol(self, idnumber, name, groups=(), role="student", active=True, visible=True):
        user = {"id": next(self.ids), "fullname": name, "idnumber": idnumber, "groups": [*groups]}
        self.users.append({**user, "role": role, "active": active, "visible": visible})

    def new_session(self, start, duration=3600, group=0, description="", statusset=0):
        session = {"id": next(self.ids), "groupid": group, "sessdate": int(start), "log": {}}
        session |= {"duration": duration, "description": description, "statusset": statusset}
        self.sessions[session["id"]] = session
        return session["id"]

    def mark_by_hand(self, session, idnumber, acronym, remarks=None):
        """With no acronym, the lecturer saves only a remark."""
        user = next(user["id"] for user in self.users if user["idnumber"] == idnumber)
        found = self.sessions[session]
        found["log"][user] = [self._statuses(found)[acronym] if acronym else 0, remarks]

    def marks(self, session=None):
        (found,) = [self.sessions[session]] if session else self.sessions.values()
        numbers = {user["id"]: user["idnumber"] for user in self.users}
        acronyms = {status: acronym for acronym, status in self._statuses(found).items()}
        return {numbers[user]: acronyms[row[0]] for user, row in found["log"].items() if row[0]}

    def answer(self, form):
        function = form.pop("wsfunction")
        self.calls.append(function)
        self.before.pop(function, lambda: None)()
        try:
            self._admit(form.pop("wstoken"), function)
            return getattr(self, function)(**form)
        except (Refusal, TypeError, ValueError, KeyError) as error:
            codes = {Refusal: str(error), KeyError: "invalidrecord"}
            code = codes.get(type(error), "invalidparameter")
            message = '<a href="/policy">Ungültig</a>'
            return {"exception": "moodle_exception", "errorcode": code, "message": message}

    def _admit(self, token, function):
        if token != self.token:
            raise Refusal("invalidtoken")
        if self.token_expired:
            self.token = None
            raise Refusal("accessexception")
        if not self.may_use_rest or function in self.not_in_service:
            raise Refusal("accessexception")
        if not self.policy_accepted and function != "core_webservice_get_site_info":
            raise Refusal("sitepolicynotagreed")
        if function in self.refusals:
            raise Refusal(self.refusals[function])

    def _statuses(self, session):
        return [self.statuses, self.second_set][session["statusset"]]

    def _mode(self):
        return self.groupmode if self.forced_groupmode is None else self.forced_groupmode

    def _groups(self, ids, grouping):
        names = {each: self.group_names.get(each, f"Lab {each}") for each in sorted(ids)}
        return [
            {"id": each, "name": html.escape(name, quote=False)}
            for each, name in names.items()
            if grouping is None or each in grouping
        ]

    def _activitys_groups(self):
        every = {group for user in self.users for group in user["groups"]} | {*self.group_names}
        return self._groups(every, self.grouping)

    def _require(self, given, only):
        if int(given) != only:
            raise Refusal("invalidrecordunknown")

    def core_webservice_get_site_info(self):
        return {"userid": ACCOUNT}

    def core_course_get_course_module(self, cmid):
        self._require(cmid, MODULE)
        module = {"id": MODULE, "instance": INSTANCE, "course": COURSE, "modname": "attendance"}
        return {
            "cm": module | {"groupmode": self.groupmode, "groupingid": int(bool(self.grouping))}
        }

    def core_group_get_activity_groupmode(self, cmid):
        self._require(cmid, MODULE)
        return {"groupmode": self._mode(), "warnings": []}

    def core_group_get_activity_allowed_groups(self, cmid, userid=0):
        self._require(cmid, MODULE)
        return {"groups": self._activitys_groups(), "canaccessallgroups": True, "warnings": []}

    def core_enrol_get_enrolled_users(self, courseid, **form):
        pairs = range(len(form) // 2)
        options = {form[f"options[{n}][name]"]: form[f"options[{n}][value]"] for n in pairs}
        users = {COURSE: self.users}[int(courseid)]
        if options.get("withcapability") == "mod/attendance:canbelisted":
            users = [user for user in users if user["role"] == "student"]
        if options.get("onlyactive") == "1":
            users = [user for user in users if user["active"]]
        if group := int(options.get("groupid", 0)):
            users = [user for user in users if group in user["groups"]]
        page = users[int(options["limitfrom"]) :][: int(options["limitnumber"])]
        fields = set(options["userfields"].split(","))
        if not self.shows_id_numbers:
            fields.remove("idnumber")
        shown = [  # after the limit, as Moodle does
            user | {"groups": self._groups(user["groups"], self.default_grouping)}
            for user in page
            if user["visible"]
        ]
        return [{name: user[name] for name in fields if user.get(name)} for user in shown]

    def mod_attendance_get_sessions(self, attendanceid):
        self._require(attendanceid, INSTANCE)
        return [self.mod_attendance_get_session(session) for session in self.sessions]

    def mod_attendance_get_session(self, sessionid):
        session = dict(self.sessions[int(sessionid)], lasttaken=None)
        statuses = self._statuses(session).items()
        session["statuses"] = [{"id": id_, "acronym": name} for name, id_ in statuses]
        session["attendance_log"] = [
            {"studentid": user, "statusid": str(status), "remarks": remarks, "id": str(user)}
            for user, (status, remarks) in session.pop("log").items()
        ]
        # A remark is stored raw but returned as PARAM_TEXT, which stripping tags must not change.
        if any(re.search(r"<(?!\s)", row["remarks"] or "") for row in session["attendance_log"]):
            raise Refusal("invalidresponse")
        session["users"] = [
            {"id": user["id"]}
            for user in self.users
            if user["role"] == "student" and session["groupid"] in (0, *user["groups"])
        ]
        return session

    def mod_attendance_add_session(
        self, attendanceid, sessiontime, description="", duration=0, groupid=0, addcalendarevent="1"
    ):
        self._require(attendanceid, INSTANCE)
        group, own = int(groupid), [each["id"] for each in self._activitys_groups()]
        valid = {NO_GROUPS: [0], SEPARATE: own, VISIBLE: [0, *own]}[self._mode()]
        if group not in valid or addcalendarevent not in "01":
            raise Refusal("invalidparameter")
        return {"sessionid": self.new_session(int(sessiontime), int(duration), group, description)}

    def mod_attendance_update_user_status(
        self, sessionid, studentid, takenbyid, statusid, statusset
    ):
        """Overwrites silently, and does not check enrolment."""
        session = self.sessions[int(sessionid)]
        if not {int(studentid), int(takenbyid)} <= {ACCOUNT, *(user["id"] for user in self.users)}:
            raise Refusal("invalidrecord")
        as_php_casts = int(re.match(r"\d*", statusset)[0] or 0)
        known = int(statusid) in self._statuses(session).values()
        if as_php_casts != session["statusset"] or not known:
            raise Refusal("invalidparameter")
        if self.keeps_marks:
            session["log"].setdefault(int(studentid), [None, None])[0] = int(statusid)
        return "OK"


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
