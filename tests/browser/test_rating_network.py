"""The whole task, when every request goes wrong in every way and every step is reloaded."""

import os
import random

import pytest

from hits.models import Assignment, Rater, Rating
from hits.workflows.collecting import checks
from support.browser import HURRY, IMPATIENT, BrowserRater
from support.network import FAILURES, bad_network


class ReloadingRater(BrowserRater):
    """Each screen is reloaded half way through it, and again while its answer is on its way."""

    def __init__(self, page, seed):
        super().__init__(page)
        self.chance = random.Random(seed)
        self.chosen = {}  # by the clip's heading
        self.changes_of_mind = 2

    def reload(self):
        self.page.reload(wait_until="commit")

    def work(self):
        steps = {
            "consent": lambda: self.press("I agree to take part"),
            "eligibility": self.answer_questions,
            "instructions": self.go_on,
            "volume": self.set_volume,
            "headphones": self.answer_trial,
            "comparison": self.go_on,
            "clip": self.rate,
            "attention": self.answer_attention,
        }
        while (screen := self.screen()) != "ending":
            steps[screen]()
            self.page.wait_for_timeout(self.chance.uniform(0, 300))
            self.reload()
        return self.heading.inner_text()

    def answer_trial(self):
        self.listen()
        trial = int(self.heading.inner_text().split()[2])
        _, tone = checks.headphone_trial(Rater.objects.get(route="link"), 1, trial)
        self.page.get_by_role("radio").nth(tone).check()
        self.go_on()

    def rate(self):
        if self.changes_of_mind and self.button("Back").is_visible():
            self.changes_of_mind -= 1
            self.press("Back")
        heading = self.heading.inner_text()
        self.chosen[heading] = "".join(self.chance.choices("01234", k=20))
        self.score(self.chosen[heading][:7])
        self.reload()
        assert (self.screen(), self.heading.inner_text()) == ("clip", heading)
        assert self.scores()[:7] == self.chosen[heading][:7]
        self.listen()
        self.score(self.chosen[heading])
        self.go_on()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 1))))
def test_there_is_one_rater_with_exactly_the_scores_that_were_chosen(
    seed, link, live_server, checked_study, page
):
    url = link(checked_study(clips_per_assignment=1))
    page.add_init_script(f"({IMPATIENT})(); ({HURRY})('headphones')")
    with bad_network(live_server.thread.port, seed, len(FAILURES)) as network:
        rater = ReloadingRater(page, seed).open(url.replace(live_server.url, network.url))
        assert rater.work() == "Thank you, you are done"
        network.repeat_all_calls()

    assignment = Assignment.objects.get(rater=Rater.objects.get(route="link"))
    assert assignment.status == Assignment.Status.FINISHED
    assert assignment.rater.headphone_scores == [6]
    assert all(check["answer"] == check["wanted"] for check in assignment.attention)
    rated = assignment.ratings.exclude(kind=Rating.Kind.PRACTICE).order_by("position")
    assert [rating.scores for rating in rated] == [rater.chosen[f"Sound {n} of 2"] for n in (1, 2)]
