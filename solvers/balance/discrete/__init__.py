"""Steps, whole costs and few changes. Start at `search`."""
