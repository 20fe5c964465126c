"""A study's vectors, packed so that a page can search them all."""

from django.db import models


class VectorIndex(models.Model):
    study = models.OneToOneField("Study", models.CASCADE, related_name="vector_index")
    revision = models.PositiveIntegerField()
    next_at = models.DateTimeField()
    lab = models.BooleanField(default=False, help_text="They are a pilot's, from lab ratings.")
    classes = models.JSONField(help_text="Each category's name, clips and mean vector.")

    def __str__(self) -> str:
        return f"Vectors of {self.study}"


class VectorBlock(models.Model):
    """A few thousand vectors, which is all that a web worker has to hold at once."""

    index = models.ForeignKey(VectorIndex, models.CASCADE, related_name="blocks")
    clips = models.BinaryField(help_text="The IDs of clips with an accepted rating.")
    means = models.BinaryField(help_text="A byte for each of those clips and each action.")

    def __str__(self) -> str:
        return f"Vector block {self.pk}"
