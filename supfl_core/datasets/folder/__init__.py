"""What lies in a task's folder: which file is for what, and for which video."""
