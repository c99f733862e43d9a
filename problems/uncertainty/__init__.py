"""What counts of games say about the true win rates.

`posterior` draws charts from a hierarchical `bradley_terry` model of the counts. `skill_problem`
poses the logistic regression that separates the players' skill from the matchups of a `match_log`.
"""
