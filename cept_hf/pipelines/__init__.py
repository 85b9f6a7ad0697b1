"""What both pipelines share."""
