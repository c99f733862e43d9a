"""The panels that figures are made of. They know nothing of results."""
