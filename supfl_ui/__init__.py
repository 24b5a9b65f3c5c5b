"""What the pages of the app share: state, widgets, file routes and components."""
