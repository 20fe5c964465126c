"""Learning to predict action vectors from audio."""
