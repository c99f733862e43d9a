"""Why an answer is what it is: what is impossible, which limits bind, and what remains."""
