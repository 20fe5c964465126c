"""The rater's path: arriving, being dealt clips, the checks, and saving scores."""
