"""What the public functions return, and how it reads as text, HTML and JSON."""
