"""`supfl-time`, the default method. Start at `method`; `fitting` runs a fit, in this order.

1. `inputs` scales and weighs the channels.
2. `alignment` infers where each marked step starts and ends, and `targets` makes targets of that.
3. `optimization` fits a `network` to them.
4. `ensemble` turns the networks' votes into distances and opening costs, which `tuner` weighs.
5. `methods.decoding` finds the steps and the idle time, and `confidence` says how sure each is.
"""
