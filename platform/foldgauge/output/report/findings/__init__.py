"""What each table says, in a sentence or two. Each function reads the table of one analysis."""
