from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("hits", "0001_initial")]

    operations = [
        migrations.RenameModel("Decision", "AuditEntry"),
        migrations.RenameModel("Promise", "NoWorkClaim"),
        migrations.RenameModel("Sweep", "Heartbeat"),
        migrations.RenameField("Bonus", "alike", "listed_before_send"),
        migrations.RenameField("Offer", "barred", "blocked"),
        # Django would leave the old names in this index and this constraint.
        migrations.RemoveIndex("Clip", "dealing_order"),
        migrations.RemoveConstraint("Rater", "one_rater_per_id"),
        migrations.RenameField("Clip", "open_places", "open_slots"),
        migrations.RenameField("Clip", "extra_places", "extra_slots"),
        migrations.RenameField("Rater", "source", "route"),
    ]
