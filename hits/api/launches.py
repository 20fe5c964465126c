"""Launches, payments and bonuses."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import ResearcherViewSet
from hits.api.serializers import launches as bodies
from hits.api.serializers.jobs import JobSerializer
from hits.api.serializers.ratings import ReasonSerializer
from hits.models import Payment, Role
from hits.workflows.jobs import orders
from hits.workflows.recruiting import offers, steering


@extend_schema(tags=["launches"])
class Launches(ResearcherViewSet):
    serializer_class = bodies.LaunchSerializer

    def list(self, request: Request, study: str) -> Response:
        """The routes by which raters reach the study, newest first."""
        return self.page(steering.launches_of(self.actor))

    @extend_schema(request=bodies.FreeLaunchSerializer)
    def create(self, request: Request, study: str) -> Response:
        """Make a link for anyone, or a lab rater's private one."""
        launch = steering.launch_free(self.actor, **self.read(bodies.FreeLaunchSerializer))
        return self.reply(launch, code=status.HTTP_201_CREATED)

    @extend_schema(request=bodies.SteeringSerializer)
    def partial_update(self, request: Request, study: str, pk: int) -> Response:
        """Pause, resume or stop a launch, or change its budget."""
        launch = steering.launches_of(self.actor).get(pk=pk)
        changes = self.read(bodies.SteeringSerializer)
        if "budget" in changes:
            steering.set_budget(self.actor, launch, changes["budget"])
        if "state" in changes:
            steering.set_state(self.actor, launch, changes["state"])
        return self.reply(launch)

    @extend_schema(request=bodies.TermsSerializer, responses=bodies.QuoteSerializer)
    @action(["post"], detail=False)
    def quote(self, request: Request, study: str) -> Response:
        """What finishing the study on a platform would cost. This posts nothing."""
        quote = offers.quote(self.actor.study, **self.read(bodies.TermsSerializer))
        return self.reply(quote, bodies.QuoteSerializer)

    @extend_schema(request=bodies.PaidLaunchSerializer, responses={202: JobSerializer})
    @action(["post"], detail=False)
    def paid(self, request: Request, study: str) -> Response:
        """Recruit on a platform, with real money. An administrator must have allowed you to."""
        terms = self.read(bodies.PaidLaunchSerializer)
        reward, budget = terms.pop("reward"), terms.pop("budget")
        quote = offers.quote(self.actor.study, **terms)
        return self.accepted(orders.launch_paid(self.actor, quote, reward, budget))

    @extend_schema(request=bodies.RehearsalSerializer, responses={202: JobSerializer})
    @action(["post"], detail=False)
    def rehearse(self, request: Request, study: str) -> Response:
        """Run a copy of the study on a sandbox, with simulated raters."""
        return self.accepted(orders.rehearse(self.actor, **self.read(bodies.RehearsalSerializer)))


@extend_schema(tags=["payments"])
class Payments(ResearcherViewSet):
    serializer_class = bodies.PaymentSerializer
    roles = {"list": Role.EDITOR}

    @extend_schema(parameters=[bodies.PaymentSearchSerializer])
    def list(self, request: Request, study: str) -> Response:
        """One for each submission on a platform. Those that are `held` need your decision."""
        search = self.read(bodies.PaymentSearchSerializer, request.query_params)
        return self.page(steering.payments_of(self.actor, **search))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def approve(self, request: Request, study: str, pk: int) -> Response:
        """Pay for held work or, where the platform allows it, take a rejection back."""
        steering.approve(self.actor, payment := self._payment(pk))
        return self.reply(payment)

    @extend_schema(request=ReasonSerializer)
    @action(["post"], detail=True)
    def reject(self, request: Request, study: str, pk: int) -> Response:
        """Refuse to pay for held work. The rater reads the reason."""
        steering.reject(self.actor, payment := self._payment(pk), **self.read(ReasonSerializer))
        return self.reply(payment)

    @extend_schema(request=bodies.NewBonusSerializer, responses={201: bodies.BonusSerializer})
    @action(["post"], detail=True)
    def bonus(self, request: Request, study: str, pk: int) -> Response:
        """Give a bonus. The same amount and reason twice is refused, so a retry is safe."""
        payment, body = self._payment(pk), self.read(bodies.NewBonusSerializer)
        bonus = steering.give_bonus(self.actor, payment, **body)
        return self.reply(bonus, bodies.BonusSerializer, status.HTTP_201_CREATED)

    def _payment(self, pk: int) -> Payment:
        return steering.payments_of(self.actor).get(pk=pk)


@extend_schema(tags=["payments"])
class Bonuses(ResearcherViewSet):
    serializer_class = bodies.BonusSerializer
    roles = {"list": Role.EDITOR}

    def list(self, request: Request, study: str) -> Response:
        """Every bonus, newest first."""
        return self.page(steering.bonuses_of(self.actor))

    @extend_schema(request=bodies.ResolutionSerializer)
    @action(["post"], detail=True)
    def resolve(self, request: Request, study: str, pk: int) -> Response:
        """Send again, or give up, a bonus that failed or is in doubt."""
        bonus = steering.bonuses_of(self.actor).get(pk=pk)
        steering.resolve_bonus(self.actor, bonus, **self.read(bodies.ResolutionSerializer))
        return self.reply(bonus)
