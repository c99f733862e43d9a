"""What to show of each kind of result: its advice, tables and figures."""
