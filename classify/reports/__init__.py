"""Explanations, plots and reports."""
