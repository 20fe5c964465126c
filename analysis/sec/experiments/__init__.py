"""Classification experiments on a data set."""

from analysis.sec.experiments.accuracy import Benchmark, benchmark
