"""Matching and average precision. Works without torch."""
