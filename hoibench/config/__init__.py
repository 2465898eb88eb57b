"""YAML → validated sweep → rows."""
