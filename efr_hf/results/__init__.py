"""Our own results, when they are read back: from a CSV file's cells, with a user's edits, and checked."""
