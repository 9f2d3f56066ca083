"""Streamlit pages. They draw, and compute nothing of their own."""
