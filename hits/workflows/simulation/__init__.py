"""Studies with simulated raters: the demo and rehearsals."""
