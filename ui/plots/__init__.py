"""The plots of a run, and what a click on them shows on the map."""
