"""What the tests share beyond the launcher."""
