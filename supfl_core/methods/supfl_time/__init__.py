"""`supfl-time`, the default method. Start at `method`; `training` runs a fit, in this order.

1. `inputs` scales and weighs the channels.
2. `alignment` infers where each marked step starts and ends, and `forgotten` which have no mark.
   `lessons` makes targets of that.
3. `optimization` fits a `network` to them, several times.
4. `ensemble` turns the networks' votes into evidence for `methods.decoding`, which finds the steps.
5. The same is done again with recordings held out, for the `confidence` and `methods.verdict`.
"""
