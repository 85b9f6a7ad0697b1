"""Records, text, labels and languages. Nothing here needs torch."""
