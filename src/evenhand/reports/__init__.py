"""Figures, the HTML page and the workbook.

These modules load Matplotlib, Jinja2 or openpyxl, so import them only inside the call that needs
them.
"""
