"""Dealing, leases and exclusion, in any order, against a model that only counts."""

from dataclasses import dataclass, field

import pytest
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from hits.models import Assignment, Rater, Rating
from hits.workflows.collecting import arrivals, leases, saving
from hits.workflows.collecting.refusals import Cause, RefusedError
from hits.workflows.recruiting import admission
from hits.workflows.screening import review
from hits.workflows.studies.access import Actor
from support.factories import (
    ALL_HIGH,
    make_link,
    make_study,
    pass_time,
    scores,
)

CLIPS, PLACES, PER_ASSIGNMENT = 4, 2, 3
anyone = st.integers(0, 7)


@dataclass
class Work:
    token: str
    clips: dict[int, int]  # by position
    status: str = "open"
    rated: set[int] = field(default_factory=set)
    careless: bool = False


@dataclass
class Person:
    row: Rater
    work: list[Work] = field(default_factory=list)
    excluded: bool = False
    decided: bool = False

    def clips(self, *statuses):
        return [clip for w in self.work if w.status in statuses for clip in w.clips.values()]

    def review(self):
        if not self.decided:
            self.excluded = any(w.careless and w.status == "finished" for w in self.work)


class Study(RuleBasedStateMachine):
    def __init__(self, launch):
        super().__init__()
        self.launch, self.people = launch, []
        self.clips = list(launch.study.clips.values_list("pk", flat=True))
        self.savepoint = transaction.savepoint()

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def count(self, clip, *statuses):
        return sum(p.clips(*statuses).count(clip) for p in self.people if not p.excluded)

    def free(self, clip):
        return max(PLACES - self.count(clip, "open", "finished"), 0)

    def on_offer(self, person):
        heard = person.clips("open", "expired", "finished") if person else []
        return {
            clip: self.free(clip) for clip in self.clips if self.free(clip) and clip not in heard
        }

    def person(self, number):
        return self.people[number % len(self.people)]

    def arrive(self, person):
        token = arrivals.token_for(person.row) if person else ""
        return admission.admit(self.launch, address="here", query={}, rater_token=token)

    def deal(self, person):
        offered = self.on_offer(person)
        if not offered or (person and person.excluded):
            with pytest.raises(RefusedError) as refusal:
                self.arrive(person)
            assert (refusal.value.cause == Cause.EXCLUDED) == bool(person and person.excluded)
            return False
        assignment, is_new = self.arrive(person)
        clips = dict(assignment.ratings.values_list("position", "clip"))
        emptiest = sorted(offered.values())[-PER_ASSIGNMENT:]
        assert is_new
        assert sorted(offered[clip] for clip in clips.values()) == emptiest
        if not person:
            self.people.append(person := Person(assignment.rater))
        person.work.append(Work(assignment.token, clips))
        return True

    @initialize(careless=st.booleans())
    def two_people_have_begun(self, careless):
        for number in range(2):
            self.deal(None)
            self.someone_rates_and_tries_to_finish(number, whole=False, careless=careless)

    @rule()
    def someone_new_arrives(self):
        self.deal(None)

    @rule(number=anyone)
    def someone_comes_back(self, number):
        person = self.person(number)
        last = person.work[-1]
        if last.status == "finished" or (last.status == "expired" and not last.rated):
            self.reviews_run()
            if last.status == "expired":
                person.work.pop()
            if not self.deal(person) and last.status == "expired":
                person.work.append(last)
            return
        unrated = last.clips.keys() - last.rated if last.status == "expired" else []
        gone = {last.clips[at] for at in unrated if not self.free(last.clips[at])}
        before, offered = set(last.clips.values()), self.on_offer(person).keys()
        assignment, is_new = self.arrive(person)
        assert (assignment.token, is_new) == (last.token, False)
        last.clips, last.status = dict(assignment.ratings.values_list("position", "clip")), "open"
        after = set(last.clips.values())
        assert before - after <= gone
        assert after - before <= offered
        assert len(after - before) == len(before - after) == min(len(gone), len(offered))

    @rule(number=anyone)
    def someone_finishes_after_their_clips_went_to_another(self, number):
        self.leases_run_out()
        self.someone_new_arrives()
        self.someone_rates_and_tries_to_finish(number, whole=True, careless=False)

    @rule(number=anyone, whole=st.booleans(), careless=st.booleans())
    def someone_rates_and_tries_to_finish(self, number, whole, careless):
        work = self.person(number).work[-1]
        for position in sorted(work.clips.keys() - work.rated)[: None if whole else 1]:
            saving.save_rating(work.token, position, ALL_HIGH if careless else scores(), 60_000)
            work.rated.add(position)
            work.careless |= careless
        if work.rated == work.clips.keys():
            saving.finish(saving.find_assignment(work.token))
            work.status = "finished"
        else:
            with pytest.raises(RefusedError):
                saving.finish(saving.find_assignment(work.token))

    @rule()
    def leases_run_out(self):
        pass_time(minutes=self.launch.study.lease_minutes + 1)
        leases.expire()
        for person in self.people:
            if person.work[-1].status == "open":
                person.work[-1].status = "expired"

    @rule()
    def reviews_run(self):
        review.review_assignments(self.launch.study, Assignment.objects.all())
        review.review_study(self.launch.study)
        for person in self.people:
            person.review()

    @rule(number=anyone, exclude=st.booleans())
    def a_researcher_excludes_or_reinstates(self, number, exclude):
        person = self.person(number)
        review.decide(
            Actor(self.launch.study),
            Rater.objects.get(pk=person.row.pk),
            exclude=exclude,
            reason="My call.",
        )
        person.excluded, person.decided = exclude, True

    @invariant()
    def each_clips_counts_are_the_models(self):
        counts = self.launch.study.clips.values_list("pk", "open_slots", "accepted")
        assert set(counts) == {(c, self.free(c), self.count(c, "finished")) for c in self.clips}

    @invariant()
    def no_rating_is_lost_and_only_the_right_ones_count(self):
        stored = Rating.objects.exclude(scores="").with_status()
        assert sorted(stored.values_list("rater", "clip", "status")) == sorted(
            (person.row.pk, work.clips[position], status(person, work))
            for person in self.people
            for work in person.work
            for position in work.rated
        )


def status(person, work):
    if person.excluded:
        return "excluded"
    return "accepted" if work.status == "finished" else "unfinished"


def test_places_and_ratings_follow_the_model_whatever_happens_in_whatever_order(db):
    study = make_study(CLIPS, raters_per_clip=PLACES, clips_per_assignment=PER_ASSIGNMENT)
    launch = make_link(study)
    run_state_machine_as_test(
        lambda: Study(launch),
        settings=settings(
            max_examples=30,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
