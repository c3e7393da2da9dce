"""Estimates of the Lebesgue measure of the chaotic families."""
