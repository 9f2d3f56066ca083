"""Structure measures. Arrays in, arrays out; lengths in Å."""
