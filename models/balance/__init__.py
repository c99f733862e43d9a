"""The models that choose handicaps."""
