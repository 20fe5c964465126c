"""What a study's ratings amount to: progress, agreement, exports and models."""
