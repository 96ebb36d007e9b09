"""Each plot is one function that draws a part of a record on the axes that it is given."""
