"""The rater's page. It holds every screen, and its script does the rest."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from analysis.protocol import MAX_SCORE
from hits.models import Launch, Rater, Study
from hits.web import policy
from hits.workflows.collecting import checks, saving
from hits.workflows.recruiting import admission, links, tickets


class Question(NamedTuple):
    text: str
    verdicts: dict[str, str]  # by answer; static/rating/introduction.js acts on them


HEADPHONES = Question("Are you wearing headphones?", {"Yes": "eligible", "No": "no headphones"})
# The conditions of Elizalde et al. (2021). Saying yes to everything does not meet them.
QUESTIONS = (
    Question("Are you fluent in English?", {"Yes": "eligible", "No": "ineligible"}),
    Question(
        "How old are you?",
        {"Under 18": "ineligible", "18 to 60": "eligible", "Over 60": "ineligible"},
    ),
    HEADPHONES,
    Question("Do you have a hearing impairment?", {"Yes": "ineligible", "No": "eligible"}),
)

# static/rating/main.js and what it imports, directly or not.
MODULES = (
    "api",
    "arrival",
    "assignment",
    "checks",
    "clip",
    "config",
    "endings",
    "introduction",
    "lease",
    "main",
    "memory",
    "outbox",
    "player",
    "score-form",
    "screen",
    "sounds",
)


@require_safe
@never_cache
@gzip_page
@xframe_options_exempt  # the content security policy decides, launch by launch
def rate(request: HttpRequest, code: str) -> HttpResponse:
    launch = Launch.objects.select_related("study").filter(code=code).first()
    if launch is None:
        return render(request, "rating/missing.html", status=404)
    participant = links.participant_in(launch, request.GET)
    refusal = admission.foresee_refusal(launch, request.GET)
    config = {
        "launch": launch.code,
        "lab": bool(launch.rater_id),
        # What the browser keeps is filed under this, so two people on one browser share nothing.
        "visit": launch.code
        + (f"?{request.META.get('QUERY_STRING', '')}" if launch.is_paid else participant),
        # Why a newcomer cannot start, which they are told before they are asked anything.
        "closed": refusal and {"code": refusal.cause, "detail": str(refusal)},
        # Someone who follows two of a study's links is still one rater.
        "rater_key": f"rater {launch.study.pk} {launch.platform}",
        # True until a platform's task is accepted: the page then shows itself but cannot start.
        "preview": tickets.is_preview(launch, request.GET),
        # The way back to the platform for those who decline or are not eligible.
        "decline_exit": tickets.decline_exit(launch) or links.give_back_exit(launch, participant),
        "screen_out_exit": links.screen_out_exit(launch, participant),
    }
    name = launch.get_platform_display() if launch.is_paid else links.recruiter_of(launch).name
    # Prolific's filters have asked the rest, and it lets nobody be sent away over other words.
    questions = [HEADPHONES] if launch.platform == Launch.Platform.PROLIFIC else QUESTIONS
    response = _page(request, launch.study, config, name, questions)
    if launch.platform == Launch.Platform.MTURK:
        hosts = f"'self' {tickets.form_hosts(launch)}"
        response[policy.HEADER] = policy.policy(frame_ancestors="*", form_action=hosts)
    return response


@require_safe
def mangled(request: HttpRequest, rest: str) -> HttpResponse:
    """Mail programs and chats take a bracket or a full stop after a link for a part of it."""
    found = re.match(r"[0-9a-f]{24}", rest.lower())
    if not found or not Launch.objects.filter(code=found[0]).exists():
        return render(request, "rating/missing.html", status=404)
    return redirect(reverse("rate", args=[found[0]], query=request.GET))


def preview(request: HttpRequest, study: Study, audio_urls: Sequence[str]) -> HttpResponse:
    """The page as a rater would see it with these clips. It calls no API and stores nothing."""
    attention = checks.plan_attention(len(audio_urls)) if study.runs(Rater.Rule.ATTENTION) else []
    return _page(request, study, {"stand_in": {"audio": list(audio_urls), "attention": attention}})


def _page(
    request: HttpRequest,
    study: Study,
    config: dict[str, Any],
    platform: str = "",
    questions: Sequence[Question] = QUESTIONS,
) -> HttpResponse:
    context = {
        "study": study,
        "platform": platform,
        "questions": questions,
        "scores": range(MAX_SCORE + 1),
        "modules": MODULES,
        "config": config
        | {
            "actions": study.action_names,
            "form": saving.form_version(study),
            "volume": reverse("volume"),
        },
    }
    return render(request, "rating/page.html", context)
