"""What every format shares: one text decoder, one table reader and one time parser."""
