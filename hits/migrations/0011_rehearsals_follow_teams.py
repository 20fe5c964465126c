"""Let rehearsals follow their study's team, and note where the record of rule changes begins."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def follow_teams(apps: Any, schema_editor: Any) -> None:
    copies = apps.get_model("hits", "Study").objects.exclude(rehearsal_of=None)
    for copy in copies.order_by("pk"):
        copy.copied_from = copy.rehearsal_of.name
        # A rehearsal of a rehearsal belongs to the first study, too.
        copy.rehearsal_of_id = copy.rehearsal_of.rehearsal_of_id or copy.rehearsal_of_id
        copy.save(update_fields=["copied_from", "rehearsal_of"])
        copy.memberships.all().delete()
        copy.invitations.all().delete()


def begin_records(apps: Any, schema_editor: Any) -> None:
    apps.get_model("hits", "Study").objects.update(rules_recorded_from=timezone.now())
    # These are made again, with the lab's own figures.
    for stored in ("Agreement", "VectorIndex"):
        apps.get_model("hits", stored).objects.update(revision=0)


class Migration(migrations.Migration):
    dependencies = [("hits", "0010_mending")]

    operations = [migrations.RunPython(follow_teams), migrations.RunPython(begin_records)]
