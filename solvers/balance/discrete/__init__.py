"""Balancing in steps, in whole costs or with few changes. Start at `search`.

solver_alone       a named MILP solver's answer: `formulation` picks models, `milp` runs them
own_search         our search: it rounds the `relaxation`, improves it by `local_search` or
                   `subset_search`, and proves it by `branch_and_bound`
ranking            which of two points is better, and what is known of the best
scale, plateaus    keep the search at today's scale, and off the flat parts of tables
"""
