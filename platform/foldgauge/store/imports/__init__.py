"""Other people's scores: storing them as given, and matching them to the store's models."""
