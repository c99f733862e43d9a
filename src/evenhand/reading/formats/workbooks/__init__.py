"""Workbooks: `xlsx` reads that format, and `calamine_` reads ods, xls and xlsb."""
