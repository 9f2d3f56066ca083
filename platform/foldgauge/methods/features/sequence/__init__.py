"""What is predicted from the sequence alone."""
