"""JSON, and the same shapes in memory."""
