"""The paper's training, and the pieces that several methods share.

Eq. (6) is in `losses`, and Algorithm 1 in `algorithm`. The networks are plain functions of their
weights, so applying a saved model needs no PyTorch.
"""
