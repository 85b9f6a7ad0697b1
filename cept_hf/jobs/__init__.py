"""Long runs over files."""
