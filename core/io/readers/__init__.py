"""From the files that labs have to edges and tables. Errors leave the file's name to the caller."""
