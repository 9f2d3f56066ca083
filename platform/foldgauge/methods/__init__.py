"""One small module a QA method. `registry` finds every module that defines `METHOD`."""
