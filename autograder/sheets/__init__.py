"""Reading and writing instructors' spreadsheets."""
