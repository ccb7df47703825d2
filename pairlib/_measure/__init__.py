"""Stability, enumeration, tails and the pair budget."""
