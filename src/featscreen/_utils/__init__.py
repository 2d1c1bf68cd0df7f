"""General utilities that contain no statistics."""
