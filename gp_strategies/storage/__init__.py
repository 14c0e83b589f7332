"""Rule files and run folders: their formats and migrations."""
