"""Results, games and models into files.

`results` and `models` have the public functions. `csv_`, `gambit` and `workbook` each make one
format's content, and `files` saves it.
"""
