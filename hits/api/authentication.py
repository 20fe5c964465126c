"""Researchers' tokens. The API ignores cookies, so no other site can act through a browser."""

from django.contrib.auth.models import User
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from hits.workflows.studies import accounts


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = accounts.token_user(key)
        if user is None:
            raise AuthenticationFailed("This token is wrong, or has been revoked.")
        return user, None
