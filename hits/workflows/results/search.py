"""Searching a study's vectors. A sweep packs them, so that no page reads every rating."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import Q

from analysis.errors import InputError
from hits.models import Clip, Rating, Study, VectorBlock, VectorIndex
from hits.workflows.options import Options, option
from hits.workflows.screening import review
from hits.workflows.studies import frames

if TYPE_CHECKING:
    import numpy as np

# A mean score is packed into one byte, in sixtieths, which is exact for up to six ratings.
STEPS = 60
MAX_CLASSES = 100
MAX_FOUND = 1000
SIMILAR = 8
BLOCK = 4096


class ClipSearch(Options):
    text: str = option("", "Part of a name or class.", limits=(0, 200))
    action: tuple[str, ...] = option((), "The clips that score highest on all of these come first.")


class Described(NamedTuple):
    clip: Clip
    vector: list[float] | None
    similarity: float | None = None


def build_index(study: Study) -> None:
    import numpy as np
    import pandas as pd

    from analysis.vectors import action_vectors

    started, revision = time.monotonic(), study.reviewed_revision
    ratings = frames.ratings_frame(study, frames.counted(study).crowd())
    means = action_vectors(ratings, study.action_names, raters_per_clip=1).sort_index()

    categories = pd.Series(dict(study.clips.exclude(category="").values_list("pk", "category")))
    by_class = (means * study.raters_per_clip).groupby(categories.reindex(means.index))
    sizes, vectors = by_class.size().nlargest(MAX_CLASSES).sort_index(), by_class.mean()
    classes = [
        {"category": name, "clips": int(size), "vector": vectors.loc[name].round(2).tolist()}
        for name, size in sizes.items()
    ]
    ids = means.index.to_numpy("<i8")
    packed = np.rint(means.to_numpy(float) * STEPS).astype(np.uint8)
    figures = {"revision": revision, "next_at": review.after_rest(started), "classes": classes}
    with transaction.atomic():
        index, _ = VectorIndex.objects.update_or_create(study=study, defaults=figures)
        index.blocks.all().delete()
        for part in (slice(start, start + BLOCK) for start in range(0, len(ids), BLOCK)):
            index.blocks.create(clips=ids[part].tobytes(), means=packed[part].tobytes())


def classes(study: Study) -> list[dict[str, Any]]:
    """The mean vector of each of the largest classes."""
    stored = VectorIndex.objects.filter(study=study).values_list("classes", flat=True)
    return stored.first() or []


def find_clips(study: Study, search: ClipSearch) -> Any:
    """IDs to page through: of all clips or, in a search, of the first `MAX_FOUND` matches."""
    text, actions = search.text, [name for name in search.action if name]
    ids = study.clips.values_list("pk", flat=True)
    if text:
        ids = ids.filter(Q(filename__icontains=text) | Q(category__icontains=text))
    if not actions:
        return list(ids.order_by("filename")[:MAX_FOUND]) if text else ids.order_by("filename")
    if unknown := set(actions) - set(study.action_names):
        raise InputError(f"This study has no action called {min(unknown)[:60]!r}.")

    import numpy as np

    columns = [study.action_names.index(name) for name in set(actions)]
    matching = np.fromiter(ids.iterator(), np.int64) if text else None

    def lowest(clips: np.ndarray, means: np.ndarray) -> np.ndarray:
        wanted = True if matching is None else np.isin(clips, matching)
        return means[:, columns].min(axis=1) * wanted

    return list(_best(study, lowest, MAX_FOUND))


def find_clip(study: Study, pk: int) -> Described:
    return describe(study, [study.clips.get(pk=pk).pk])[0]


def similar(study: Study, to: Described) -> list[Described]:
    """The clips whose vectors point most nearly the same way, by their cosine."""
    if not to.vector or not any(to.vector):
        return []
    import numpy as np

    direction = np.array(to.vector) / np.linalg.norm(to.vector)

    def cosines(clips: np.ndarray, means: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(np.einsum("ij,ij->i", means, means, dtype=float)).clip(min=1)
        return np.einsum("ij,j->i", means, direction) / lengths * (clips != to.clip.pk)

    nearest = _best(study, cosines, SIMILAR)
    return [each._replace(similarity=nearest[each.clip.pk]) for each in describe(study, nearest)]


def describe(study: Study, ids: Iterable[int]) -> list[Described]:
    """A few clips, with their vectors as they stand now."""
    ids = list(ids)
    ratings = Rating.objects.filter(clip__in=ids).crowd().accepted()
    scores = defaultdict(list)
    for clip, digits in ratings.values_list("clip", "scores"):
        scores[clip].append(digits)
    clips = Clip.objects.in_bulk(ids)
    return [
        Described(clips[pk], mean_scores(scores[pk], study.raters_per_clip))
        for pk in ids
        if pk in clips
    ]


def mean_scores(ratings: Sequence[str], times: int = 1) -> list[float] | None:
    columns = zip(*ratings, strict=True)
    return [round(fmean(map(int, column)) * times, 6) for column in columns] or None


def _best(study: Study, score: "Callable[..., np.ndarray]", count: int) -> dict[int, float]:
    """The clips that score highest, and above 0. `score` is given each block's IDs and means."""
    import numpy as np

    ids, scores = np.empty(0, np.int64), np.empty(0)
    blocks = VectorBlock.objects.filter(index__study=study).order_by("pk")
    for packed_ids, packed_means in blocks.values_list("clips", "means").iterator(1):
        clips = np.frombuffer(packed_ids, "<i8")
        found = score(clips, np.frombuffer(packed_means, np.uint8).reshape(len(clips), -1))
        better = found > (scores[-1] if len(scores) == count else 0)
        ids, scores = np.append(ids, clips[better]), np.append(scores, found[better])
        order = np.argsort(-scores, kind="stable")[:count]
        ids, scores = ids[order], scores[order]
    return dict(zip(ids.tolist(), scores.tolist(), strict=True))
