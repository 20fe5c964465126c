"""Move into columns what 0.1.0 kept only in the log's words, in studies' names and in code."""

import math
import re
from typing import Any

from django.db import migrations


def fill_studies(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("hits", "Study").objects
    for study in studies.all():
        log = study.audit_entries
        study.erased_raters = log.filter(verb="erased").count()
        if log.filter(verb="restored").exists():
            apps.get_model("hits", "Offer").objects.filter(launch__study=study).update(
                restored=True
            )
        if study.simulated and (copy := re.fullmatch(r"(.+)-rehearsal-[0-9]+", study.name)):
            # A copy's name began with the first 60 characters of the original's.
            earlier = studies.filter(pk__lt=study.pk).order_by("pk")
            study.rehearsal_of = next((each for each in earlier if each.name[:60] == copy[1]), None)
        study.save(update_fields=["erased_raters", "rehearsal_of"])


def fill_jobs(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("hits", "Job").objects
    jobs.exclude(kind__in=["clips", "ratings", "download", "launch"]).update(slow=True)
    for job in jobs.filter(kind="launch"):
        terms = job.options["terms"]
        reward = math.ceil(terms["hourly"] * terms["minutes"] / 60)
        job.options = terms | {"budget": job.options["budget"], "reward": reward}
        job.save(update_fields=["options"])


class Migration(migrations.Migration):
    dependencies = [("hits", "0003_typed_state")]

    operations = [migrations.RunPython(fill_studies), migrations.RunPython(fill_jobs)]
