"""Networks, the three losses of eq. (6), and the loops that train with them.

The networks are plain functions of their weights, so applying a saved model needs no PyTorch.
"""
