"""What surrounds the editor on the Mark page."""
