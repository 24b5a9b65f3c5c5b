"""What the formats share: reading text, XML, JSON, tables and their cells, and MATLAB's files.

There are two readers of tables. `tables.py` keeps annotations as text, row by row, with the row
numbers that messages need. `columns.py` streams measurements, which may be thousands of times as
large, into columns of numbers.
"""
