"""Makes the predictors that ship."""
