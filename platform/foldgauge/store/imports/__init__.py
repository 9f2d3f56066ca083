"""Other people's scores, from files to the store, and their meeting with what is there."""
