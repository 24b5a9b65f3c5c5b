"""`supfl-time`, the default method. Start at `method`, which runs the rest in this order.

1. `alignment` infers where each marked step starts and ends, and `targets` makes targets of that.
2. `optimization` fits a `network` to them.
3. `ensemble` turns the networks' votes into distances and opening costs, which `tuner` weighs.
4. `naming` names the chapters.
"""
