"""The methods that need no declared model."""
