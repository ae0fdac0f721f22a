"""Actions that run sync, or tell a lecturer how it stands."""

from collections.abc import Iterator

from rollmark.accounts.actor import Actor
from rollmark.accounts.permissions import own_lecture, require_administrator, require_office
from rollmark.sync.campus import Faults
from rollmark.sync.run import SyncOutcome, sync
from rollmark.sync.status import Clash, TargetStatus, distant_doors, target_names, target_statuses


def run_sync(
    actor: Actor, *, only: str | None, again: bool, dry_run: bool, faults: Faults = tuple
) -> Iterator[SyncOutcome]:
    require_administrator(actor)
    return sync(actor.records, only=only, again=again, dry_run=dry_run, faults=faults)


def sync_with_centre(actor: Actor, faults: Faults) -> SyncOutcome:
    require_office(actor)
    (outcome,) = sync(actor.records, only="postgresql", faults=faults)
    return outcome


def targets_in_use(actor: Actor) -> list[TargetStatus]:
    """The export folder is on by default, so it is left out until sync has run."""
    records = actor.records
    has_run = records.value("SELECT 1 FROM sync_targets")
    if not has_run and target_names(records.settings) == ["folder"]:
        return []  # and its backlog, which is every mark, is not counted
    return [
        status
        for status in target_statuses(records)
        if status.name != "folder" or status.last_success or status.last_error
    ]


def lecture_clashes(actor: Actor, lecture: str) -> list[Clash]:
    return distant_doors(actor.records, own_lecture(actor, lecture).id)
