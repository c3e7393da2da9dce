"""Lower bounds on the volume rate over the whole region."""
