"""The verdict of a case, the results of a run, and the files that hold them."""
