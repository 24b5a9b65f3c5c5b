"""What the app serves beside its pages: routes, access, and the mounting of views."""
