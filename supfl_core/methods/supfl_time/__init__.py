"""`supfl-time`, the default method. Start at `method`, whose fit runs in this order.

1. `inputs` scales and weighs the channels.
2. `alignment` infers where each marked step starts and ends, and which have no mark.
3. `training` makes lessons of that, and fits several networks to them.
4. `network` turns their votes into evidence for `methods.decoding`, which finds the steps.
5. The same is done again with recordings held out, for `methods.verdict`.
"""
