"""Archival in place, on a cluster of its own."""
