"""Answers in plain words."""
