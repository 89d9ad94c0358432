"""Everything that must be installed, fetched or built before a cluster can run."""
