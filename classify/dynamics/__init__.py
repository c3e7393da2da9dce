"""Learning rules, their tangent maps, and confirmation of verdicts by simulation."""
