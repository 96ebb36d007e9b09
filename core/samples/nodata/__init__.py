"""Finding NoData that a file does not declare: marks such as -9999, collars, masked clouds."""
