"""The script that Streamlit runs for each page view."""

from foldgauge_dashboards.layout import draw

draw()
