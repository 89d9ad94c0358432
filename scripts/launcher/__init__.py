"""Builds Stripeline and runs local clusters of it, for scripts/ and it-tests/."""
