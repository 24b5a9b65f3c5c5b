"""What every page shares: the shell, the chosen task, navigation, jobs and small widgets."""
