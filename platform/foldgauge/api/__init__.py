"""The public functions, one module a command. `foldgauge` exports them all."""
