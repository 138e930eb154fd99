"""A small SVG layer. A plotting library would take longer to import than the whole report takes."""
