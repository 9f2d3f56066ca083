"""Analyses as tables, charts and pages, for `report` and the dashboards alike."""
