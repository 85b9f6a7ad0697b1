"""Files with a row a turn."""
