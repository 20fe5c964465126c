"""Make a review due for every study, which takes back what 0.1.0's rules wrongly excluded."""

from typing import Any

from django.db import migrations
from django.db.models import F


def make_review_due(apps: Any, schema_editor: Any) -> None:
    reviewed = apps.get_model("hits", "Study").objects.filter(reviewed_revision__gt=0)
    reviewed.update(revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("hits", "0008_checks")]

    operations = [migrations.RunPython(make_review_due)]
