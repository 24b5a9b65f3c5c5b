"""The paper's training, and the pieces that several methods share.

Eq. (6) is in `losses`. `algorithm` runs Algorithm 1 and chooses the epoch. The maps in `pointwise`
are plain functions of their weights, so a saved model needs no PyTorch.
"""
