"""CEPT's prompts, for training and inference alike."""
