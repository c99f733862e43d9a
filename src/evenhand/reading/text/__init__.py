"""A `grid` of text, and what it says.

`cells` parses numbers and scores, `labels` compares names, and `vocabulary` interprets headings.
`ranges` crops a grid to such a range as A1:D9, and `unsplit` holds the text of a very large one.
"""
