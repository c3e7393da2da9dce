"""One payoff matrix, laid out as a grid in text or in a workbook."""
