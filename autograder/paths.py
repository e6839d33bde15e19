"""Where the kit's content lives: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
CONTENT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
EXAMPLES = CONTENT / "examples"
SOLUTIONS = CONTENT / "solutions"
TEMPLATES = CONTENT / "templates"
