"""Selection and learning on plain arrays, whose rows are points in no order and with no time."""
