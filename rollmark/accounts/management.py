"""Actions on accounts: adding and removing them, their passwords, courses and permission."""

from collections.abc import Collection

from rollmark.accounts.actor import Actor
from rollmark.accounts.edits import Seen, edited
from rollmark.accounts.logins import WrongPasswordError, authenticate
from rollmark.accounts.passwords import hash_new_password
from rollmark.accounts.permissions import own_courses, require_administrator
from rollmark.errors import InputError
from rollmark.records import accounts
from rollmark.records.accounts import Account, Role, folded, get_account
from rollmark.records.audit import System, change
from rollmark.records.courses import Course, get_course
from rollmark.records.logins import delete_failures

MAX_NAME = 64


def list_accounts(actor: Actor) -> list[tuple[Account, list[Course]]]:
    require_administrator(actor)
    return [show_account(actor, each.name) for each in accounts.all_accounts(actor.records)]


def show_account(actor: Actor, name: str) -> tuple[Account, list[Course]]:
    """The account, and the courses that it sees."""
    require_administrator(actor)
    account = get_account(actor.records, name)
    return account, own_courses(Actor.of(actor.records, account))


def add_account(
    actor: Actor, name: str, password: str, role: Role, courses: Collection[str] = ()
) -> Account:
    require_administrator(actor)
    records, account = actor.records, Account(name.strip(), role)
    check_name(account.name)
    hashed = hash_new_password(account.name, password)
    with records.writing():
        if accounts.find_account(records, account.name):
            raise InputError(f"There is already an account {account.name}.")
        if not (account.is_administrator or accounts.has_accounts(records)):
            raise InputError("The first account must be an administrator.")
        accounts.insert_account(records, account, hashed)
        actor.audit(f"added an account ({role})", account.name)
        if courses:
            set_courses(actor, account.name, courses)
    return account


def remove_account(actor: Actor, name: str) -> None:
    """Its logins and tokens end with it. Its marks and audit entries stay."""
    require_administrator(actor)
    records = actor.records
    with records.writing():
        account = get_account(records, name)
        _require_changeable(actor, account.name)
        if [each for each in accounts.all_accounts(records) if each.is_administrator] == [account]:
            raise InputError(f"{account.name} is the only administrator. Add another first.")
        accounts.delete_account(records, account.name)
        actor.audit("removed an account", account.name)


def reset_password(actor: Actor, name: str, password: str) -> None:
    """Ends the account's logins and tokens, and lifts every wait after wrong passwords."""
    require_administrator(actor)
    name = get_account(actor.records, name).name
    # A wait on an address holds for every name, so only lifting them all is sure to let them in.
    _set_password(actor, name, password, lift_waits_of=None)


def change_own_password(actor: Actor, old: str, new: str, address: str) -> None:
    """Ends the account's logins and tokens."""
    try:
        authenticate(actor.records, actor.name, old, address)
    except WrongPasswordError:
        raise InputError("That is not your present password.") from None
    _set_password(actor, actor.name, new, lift_waits_of=actor.name)


def set_courses(actor: Actor, name: str, courses: Collection[str]) -> None:
    """Gives a lecturer these courses, and no others."""
    records = actor.records
    with records.writing():
        name = _lecturer(actor, name).name
        old = [course.id for course in accounts.given_courses(records, name)]
        new = sorted({get_course(records, course).id for course in courses})
        if new != old:
            accounts.save_given_courses(records, name, new)
            actor.audit(
                "set a lecturer's courses", name, detail=change(*map(", ".join, (old, new)))
            )


def change_courses(actor: Actor, name: str, give: Collection[str], take: Collection[str]) -> None:
    with actor.records.writing():
        theirs = {course.id for course in show_account(actor, name)[1]}
        taken = {get_course(actor.records, course).id for course in take}
        set_courses(actor, name, {*theirs, *give} - taken)


def edit_courses(actor: Actor, name: str, ticked: Collection[str], seen: Seen) -> None:
    """Gives and takes only the courses whose tick differs from the one `seen`."""
    with actor.records.writing():
        stored = course_ticks(actor, name)
        shown = stored.keys() & (seen or stored)
        edits = edited({course: course in ticked for course in shown}, seen, stored)
        give = [course for course, wanted in edits.items() if wanted]
        change_courses(actor, name, give, edits.keys() - give)


def course_ticks(actor: Actor, name: str) -> dict[str, str]:
    """For every course, whether the account has it."""
    theirs = show_account(actor, name)[1]
    return {course.id: str(course in theirs) for course in own_courses(actor)}


def permit_shared_students(actor: Actor, name: str, permitted: bool) -> None:
    """Lets a lecturer manage those of their students who are also in other courses, or stops it."""
    with actor.records.writing():
        account = _lecturer(actor, name)
        if permitted != account.manages_shared_students:
            accounts.save_permission(actor.records, account.name, permitted)
            verb = "gave" if permitted else "took back"
            actor.audit(f"{verb} the permission to manage shared students", account.name)


def _lecturer(actor: Actor, name: str) -> Account:
    require_administrator(actor)
    account = get_account(actor.records, name)
    if account.is_office:
        role = "an administrator" if account.is_administrator else "an office account"
        raise InputError(f"{account.name} is {role}, and so sees every course.")
    return account


def is_changed_at_office(actor: Actor, name: str) -> bool:
    """Whether the account came from an office, so that no door may change or remove it."""
    if name != actor.name:
        require_administrator(actor)
    return accounts.is_from_office(actor.records, name)


def _require_changeable(actor: Actor, name: str) -> None:
    if accounts.is_from_office(actor.records, name):
        raise InputError(f"The account {name} comes from the office. Change it there.")


def _set_password(actor: Actor, name: str, password: str, lift_waits_of: str | None) -> None:
    hashed = hash_new_password(name, password)
    with actor.records.writing():
        _require_changeable(actor, name)
        accounts.replace_password(actor.records, name, hashed)
        delete_failures(actor.records, lift_waits_of)
        actor.audit("set a password", name)


def check_name(name: str) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(f"A user name has 1 to {MAX_NAME} printable characters.")
    typed = " ".join(folded(name).split())
    if typed in map(folded, System) or System.COMMAND_LINE in typed:
        raise InputError(f"The audit trail uses “{name}” for Rollmark itself. Choose another name.")
