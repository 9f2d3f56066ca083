"""The QA methods, one module each, and in `features` the inputs that they share."""
