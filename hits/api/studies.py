"""Studies, their progress and their teams."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import ResearcherViewSet
from hits.api.serializers import studies as bodies
from hits.api.serializers.options import serializer_for
from hits.models import Role
from hits.workflows.operations import mending
from hits.workflows.results import progress, queries
from hits.workflows.studies import access, copying, setup, teams

ROLE = serializer_for(teams.RoleChoice)


@extend_schema(tags=["studies"])
class Studies(ResearcherViewSet):
    serializer_class = bodies.StudySerializer
    lookup_field = "study"
    lookup_value_converter = "slug"
    roles = {"invite": Role.OWNER, "withdraw": Role.OWNER}

    def list(self, request: Request) -> Response:
        """The studies that you belong to, newest first."""
        return self.page(access.studies_of(self.user))

    def create(self, request: Request) -> Response:
        """Create a study. Whatever is left out follows the paper's protocol."""
        name = setup.create_study(self.user, **self.read(bodies.StudySerializer)).study.name
        return self.reply(access.open_study(self.user, name).study, code=status.HTTP_201_CREATED)

    def retrieve(self, request: Request, study: str) -> Response:
        """A study's task and rules."""
        return self.reply(self.actor.study)

    @extend_schema(request=bodies.ChangeSerializer)
    def partial_update(self, request: Request, study: str) -> Response:
        """Change the name, task or rules. The prompt and actions lock with the first rating."""
        setup.change_study(self.actor, **self.read(bodies.ChangeSerializer, partial=True))
        return self.reply(self.actor.study)

    @extend_schema(parameters=[bodies.ConfirmationSerializer], responses={204: None})
    def destroy(self, request: Request, study: str) -> Response:
        """Delete the study and its rehearsals for good. It is refused while money is open."""
        confirmed = self.read(bodies.ConfirmationSerializer, request.query_params)
        mending.delete_study(self.actor, confirmed["name"])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @action(detail=True, serializer_class=bodies.StudyLossSerializer)
    def deletion(self, request: Request, study: str) -> Response:
        """What deleting the study would take, or why it would be refused."""
        return self.reply(mending.deletion_loss(self.actor))

    @extend_schema(request=bodies.CopySerializer, responses={201: bodies.CopiedSerializer})
    @action(["post"], detail=True, serializer_class=bodies.CopiedSerializer)
    def copy(self, request: Request, study: str) -> Response:
        """Copy the rules, team and clips, and the lab's scores for the actions that stay."""
        copied = copying.copy_study(self.actor, **self.read(bodies.CopySerializer))
        return self.reply(copied, code=status.HTTP_201_CREATED)

    @action(detail=True, serializer_class=bodies.ProgressSerializer)
    def progress(self, request: Request, study: str) -> Response:
        """Ratings, pace, drop-outs, spending, and whatever needs a decision."""
        return self.reply(progress.status(self.actor))

    @action(detail=True, serializer_class=bodies.AgreementSerializer)
    def agreement(self, request: Request, study: str) -> Response:
        """The latest agreement figures, after and before exclusions."""
        if measured := progress.agreement(self.actor.study):
            return self.reply(measured)
        raise NotFound("Agreement has not been measured yet.")

    @extend_schema(responses=bodies.AuditEntrySerializer(many=True))
    @action(detail=True, serializer_class=bodies.AuditEntrySerializer)
    def decisions(self, request: Request, study: str) -> Response:
        """The log of who decided what, newest first."""
        return self.page(queries.audit_log(self.actor.study))

    @extend_schema(request=ROLE, responses={201: bodies.InvitationSerializer})
    @action(["post"], True, "invitations", serializer_class=bodies.InvitationSerializer)
    def invite(self, request: Request, study: str) -> Response:
        """Make a one-time link by which someone joins the team, with a new account if need be."""
        role = self.chosen(teams.RoleChoice).role
        body = {"role": role, "url": teams.invite(self.actor, role)}
        return self.reply(body, code=status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    @invite.mapping.delete
    def withdraw(self, request: Request, study: str) -> Response:
        """Make the study's open invitations void."""
        teams.withdraw_invitations(self.actor)
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(tags=["studies"])
class Team(ResearcherViewSet):
    serializer_class = bodies.MemberSerializer
    lookup_field = "username"
    lookup_value_converter = "str"
    roles = {"update": Role.OWNER, "destroy": Role.OWNER}

    def list(self, request: Request, study: str) -> Response:
        """Everyone on the study's team."""
        return self.page(teams.members(self.actor))

    @extend_schema(request=ROLE, responses={204: None})
    def update(self, request: Request, study: str, username: str) -> Response:
        """Add an account to the team, or change its role."""
        teams.set_role(self.actor, username, self.chosen(teams.RoleChoice).role)
        return Response(status=status.HTTP_204_NO_CONTENT)

    def destroy(self, request: Request, study: str, username: str) -> Response:
        """Take an account off the team."""
        teams.set_role(self.actor, username, None)
        return Response(status=status.HTTP_204_NO_CONTENT)
