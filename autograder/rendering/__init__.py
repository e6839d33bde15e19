"""Notebooks, pages and figures. Only this package uses jinja2 and matplotlib."""
