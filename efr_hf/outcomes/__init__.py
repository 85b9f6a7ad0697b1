"""How conversations ended, and for whom."""
