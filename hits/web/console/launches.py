"""Launching a study, steering its launches, and deciding on payments."""

from django.http import HttpResponse

from hits.models import Job, Launch, Payment, Role
from hits.platforms.interface import decimal
from hits.web.console import forms
from hits.web.console.base import (
    READ,
    WRITE,
    Request,
    back,
    cleaned,
    errors_on,
    page_of,
    posted,
    show,
    study_view,
    to_job,
)
from hits.workflows.jobs import orders
from hits.workflows.recruiting import launches, offers, steering
from hits.workflows.recruiting import payments as deciding
from hits.workflows.studies.access import Actor


@study_view(Role.VIEWER, *READ)
def launch_list(request: Request, actor: Actor) -> HttpResponse:
    page = page_of(request, steering.launches_of(actor), 20)
    return show(
        request,
        actor,
        "launches",
        page=page,
        rows=[(launch, launches.launch_url(launch)) for launch in page],
        is_local=not launches.site_url().startswith("https://"),
        rehearsals=orders.listed(actor, Job.Kind.REHEARSAL)[:5],
        platforms=forms.PAID,
    )


@study_view(Role.EDITOR, *WRITE)
def launch_free(request: Request, actor: Actor) -> HttpResponse:
    steering.launch_free(actor, **cleaned(forms.FreeLaunchForm(request.POST)))
    return back(request, "The link is ready to be shared.")


@study_view(Role.EDITOR, *READ, *WRITE)
def launch_paid(request: Request, actor: Actor) -> HttpResponse:
    """The terms are in the address, so the cost can be shown to whoever has to approve it."""
    terms = forms.QuoteForm(request.GET or None)
    confirmation, quote = forms.ConfirmForm(posted(request)), None
    if terms.is_valid():
        with errors_on(terms):
            quote = offers.quote(actor.study, **terms.cleaned_data)
    if quote and confirmation.is_valid():
        with errors_on(confirmation):
            agreed = confirmation.cleaned_data
            return to_job(orders.launch_paid(actor, quote, agreed["reward"], agreed["budget"]))
    if quote:
        confirmation.initial = {"budget": decimal(quote.suggested_budget), "reward": quote.reward}
    return show(request, actor, "launch_paid", terms=terms, quote=quote, confirmation=confirmation)


@study_view(Role.EDITOR, *WRITE)
def rehearse(request: Request, actor: Actor) -> HttpResponse:
    return to_job(orders.rehearse(actor, **cleaned(forms.PlatformForm(request.POST))))


@study_view(Role.EDITOR, *WRITE)
def steer(request: Request, actor: Actor, pk: int) -> HttpResponse:
    launch = steering.launches_of(actor).get(pk=pk)
    if (state := request.POST.get("state", "")) in Launch.State.values:
        steering.set_state(actor, launch, state)
        return back(request, f"The launch is {state}.")
    steering.set_budget(actor, launch, **cleaned(forms.BudgetForm(request.POST)))
    return back(request, "The budget has been changed.")


@study_view(Role.EDITOR, *READ)
def payment_list(request: Request, actor: Actor) -> HttpResponse:
    state = request.GET.get("state", "")
    payments = steering.payments_of(actor, state if state in Payment.State.values else "")
    page = page_of(request, payments)
    return show(
        request,
        actor,
        "payments",
        page=page,
        state=state,
        states=Payment.State.choices,
        bonuses=steering.bonuses_of(actor, unpaid=True)[:50],
    )


@study_view(Role.EDITOR, *READ)
def payment(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found = steering.payments_of(actor).get(pk=pk)
    return show(
        request,
        actor,
        "payment",
        payment=found,
        bonuses=steering.bonuses_of(actor).filter(payment=found),
        decide_by=deciding.decide_by(found),
        shortest=deciding.SHORTEST_REJECTION,
        may_decide=actor.spends or found.offer.sandbox,
    )


@study_view(Role.EDITOR, *WRITE)
def decide_payment(request: Request, actor: Actor, pk: int) -> HttpResponse:
    found, sent = steering.payments_of(actor).get(pk=pk), request.POST
    if "approve" in sent:
        steering.approve(actor, found)
    elif "reject" in sent:
        steering.reject(actor, found, **cleaned(forms.ReasonForm(sent)))
    else:
        steering.give_bonus(actor, found, **cleaned(forms.BonusForm(sent)))
    if found.offer.sandbox:
        return back(request, "That is recorded. This was a rehearsal, so no platform is told.")
    return back(request, "That is recorded. The platform will hear of it shortly.")


@study_view(Role.EDITOR, *WRITE)
def resolve_bonus(request: Request, actor: Actor, pk: int) -> HttpResponse:
    resend = "resend" in request.POST
    steering.resolve_bonus(actor, steering.bonuses_of(actor).get(pk=pk), resend)
    return back(request, "The bonus will be sent again." if resend else "The bonus is cancelled.")
