"""The installation's own settings."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from hits.api.base import ResearcherViewSet
from hits.api.serializers.options import serializer_for
from hits.workflows.operations.address import Address, set_address
from hits.workflows.site import site_url


@extend_schema(tags=["site"])
class SiteAddress(ResearcherViewSet):
    serializer_class = serializer_for(Address)

    def retrieve(self, request: Request) -> Response:
        """The address that links lead to."""
        return self.reply({"url": site_url()})

    def update(self, request: Request) -> Response:
        """Set the public address. This is for administrators."""
        return self.reply({"url": set_address(self.user, self.chosen(Address))})
