"""Figures to download, with their numbers. This loads matplotlib, so no web worker imports it."""

from analysis.figures.charts import bars, clusters, heat_map, lanes
from analysis.figures.drawing import Drawing
