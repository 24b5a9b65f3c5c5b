"""The methods that SupFL is compared with. A file holds one family, with its settings."""
