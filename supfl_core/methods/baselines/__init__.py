"""The methods that SupFL is compared with. A file holds one whole: settings, model and class."""
