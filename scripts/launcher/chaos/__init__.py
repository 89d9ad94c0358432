"""A seeded campaign of faults against real HDFS under load. See docs/chaos.md."""
