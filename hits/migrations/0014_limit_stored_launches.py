"""Give each stored launch the limits that a quote of the same work would set.

The quote that was shown at the time was never stored. No payment changes, and no amount that was
paid or owed.
"""

import math
from typing import Any

from django.db import migrations
from django.db.models import Avg, Count, Max, Sum

# Four minutes at Prolific's minimum.
SCREEN_OUT_PAY = {"USD": 54, "GBP": 40}


def set_limits(apps: Any, schema_editor: Any) -> None:
    for offer in apps.get_model("hits", "Offer").objects.select_related("launch__study"):
        launch, study = offer.launch, offer.launch.study
        size = study.clips_per_assignment
        clips = study.clips.exclude(digest="").aggregate(
            count=Count("pk"),
            free=Sum("open_slots", default=0),
            mean_ms=Avg("duration_ms", default=0),
            longest_ms=Max("duration_ms", default=0),
        )
        useful = apps.get_model("hits", "Rating").objects.filter(
            assignment__launch=launch,
            assignment__status__in=["open", "submitted", "finished"],
            kind="regular",
            rater__excluded=False,
        )
        offer.ratings_wanted = clips["count"] * study.raters_per_clip + study.extra_ratings
        ratings = min(useful.count() + clips["free"] + study.extra_ratings, offer.ratings_wanted)
        places = max(math.ceil(ratings / size), min(study.raters_per_clip, ratings), 1)
        offer.ratings_per_place = max(ratings, 1) / places

        if launch.platform == "prolific" and study.extra_checks:
            offer.screen_out_pay = min(SCREEN_OUT_PAY[offer.currency], offer.reward)
            offer.screen_out_cost = round(offer.screen_out_pay * offer.place_cost / offer.reward)
        offer.quoted = (places + math.ceil(places * 0.2) + 1) * offer.place_cost
        offer.quoted += math.ceil(places * 0.15) * offer.screen_out_cost
        offer.limit = min(offer.quoted * 3 // 2, 100_000_000)
        # A fifth more time than is paid for, with each clip played one and a half times.
        audio_ms = size * clips["mean_ms"] + offer.minutes * 60_000 * 0.2 / 1.5
        offer.audio_ms = max(math.ceil(audio_ms), clips["longest_ms"])
        offer.save()
        offer.postings.update(reward=offer.reward, place_cost=offer.place_cost)

    # A refusal left its reason behind, and giving a bonus up cleared that.
    bonuses = apps.get_model("hits", "Bonus").objects
    bonuses.filter(state="failed", problem="").update(state="cancelled")


class Migration(migrations.Migration):
    dependencies = [("hits", "0013_spending_limits")]

    operations = [migrations.RunPython(set_limits)]
