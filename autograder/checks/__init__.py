"""The checks, shared by pytest, the notebook and the grader.

Handouts carry a copy of this package. So it uses relative imports, needs nothing but numpy and
pytest, and holds no formula from the lesson.
"""
