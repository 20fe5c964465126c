"""Raters, their ratings and the log, as both pages and API list them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from hits.models import AuditEntry, Clip, Rater, Rating, Study
from hits.workflows.options import Options, option
from hits.workflows.studies.access import Actor

RATER_GROUPS = {
    "excluded": Q(rule__gt="", excluded=True),
    "flagged": Q(rule__gt="", excluded=False),
    "lab": Q(route=Rater.Route.LAB),
}
MAX_PEERS = 10


class RaterSearch(Options):
    group: str = option("", choices=list(RATER_GROUPS))
    name: str = option("", "A pseudonym or an ID.", limits=(0, 200))


class BesidePeers(NamedTuple):
    rating: Rating
    peers: list[Rating]


def raters(actor: Actor, search: RaterSearch) -> QuerySet[Rater]:
    """Newest first. Only those who may see IDs can search by one."""
    found = actor.study.raters.filter(RATER_GROUPS.get(search.group, Q()))
    if name := search.name:
        number = re.fullmatch(r"(?:rater-|simulated-)?([0-9]{1,18})", name, re.IGNORECASE)
        named = found.filter(external_id__iexact=name) if actor.edits else found.none()
        ids = [*named.values_list("pk", flat=True), *([int(number[1])] if number else [])]
        found = found.filter(pk__in=ids)
    return found.order_by("-pk")


def with_counts(page: Iterable[Rater]) -> list[tuple[Rater, int]]:
    """A page of raters, each with how many clips they have scored."""
    listed = list(page)
    heard = _scored().filter(rater__in=listed).exclude(kind=Rating.Kind.REPEAT)
    counts = heard.values_list("rater").annotate(Count("pk"))
    by_rater = dict(counts)
    return [(rater, by_rater.get(rater.pk, 0)) for rater in listed]


def ratings_by(rater: Rater) -> QuerySet[Rating]:
    # Ordered by the primary key alone, PostgreSQL would walk the whole table to fill a page.
    ratings = _scored().filter(rater=rater).order_by("-kind", "pk")
    return ratings.with_status().select_related("clip")


def ratings_of(clips: Iterable[Clip]) -> QuerySet[Rating]:
    ratings = _scored().regular().filter(clip__in=clips).with_status()
    return ratings.select_related("rater").order_by("rater__excluded", "pk")


def beside_peers(page: Iterable[Rating]) -> list[BesidePeers]:
    """A page of one rater's ratings, each with what others made of the same clip."""
    ratings = list(page)
    peers = defaultdict(list)
    for peer in ratings_of([rating.clip for rating in ratings]):
        if peer.rater_id != ratings[0].rater_id:
            peers[peer.clip_id].append(peer)
    return [BesidePeers(rating, peers[rating.clip_id][:MAX_PEERS]) for rating in ratings]


def audit_log(of: Study | Rater) -> QuerySet[AuditEntry]:
    return of.audit_entries.prefetch_related("rater", "user").order_by("-pk")


def _scored() -> Any:
    return Rating.objects.exclude(scores="")
