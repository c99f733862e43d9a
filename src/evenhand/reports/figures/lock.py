"""Matplotlib's settings belong to the whole process, so only one thread draws at a time."""

import threading

# Writing a picture swaps the settings. Without this, another thread would draw with them, or
# restore them for good.
DRAWING = threading.RLock()
