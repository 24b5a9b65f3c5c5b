"""The `supfl` command."""
