"""What the Theory page and the notebooks compute, to teach Theorem 1.

Start with `plane`, whose tour has scenes of points that break one condition at a time.
`training` shows Algorithm 1 make the conditions hold, and checks them on a video.
`demo_assets` makes the bundled demo again.
"""
