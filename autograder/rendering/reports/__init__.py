"""The student's report and the class page."""
