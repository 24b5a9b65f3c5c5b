"""The paper's training, and the pieces that several methods share.

Eq. (6) is in `losses`, and Algorithm 1 in `algorithm`. `learner` runs it and chooses the epoch. The
maps in `pointwise` are plain functions of their weights, so a saved model needs no PyTorch.
"""
