"""What the Theory page and the notebooks compute, to teach Theorem 1.

Start with `tour`, whose scenes are points in the `plane` that break one condition at a time.
`plane_training` and `separable` show training make the conditions hold, in 2 and in 64 dimensions.
`video_check` checks them on a video. `demo_assets` makes the bundled demo again.
"""
