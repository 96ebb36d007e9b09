"""Each plot is one function that draws a part of a record on the axes that it is given.

A record is a run's results as JSON data. docs/record.md explains its keys.
"""
