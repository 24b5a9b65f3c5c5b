"""How good a summary is, against true steps, marks or people's keyframes.

Start with `steps`, which has the paper's precision, recall and F1, eq. (8). `marks` scores videos
that have only marks, and `tally` takes whichever of the two a video allows. `keyframes` is the
VSUMM evaluation of pictures, `segmentation` has the field's accuracy, edit and F1 at an overlap,
and `oracle` merges several people's choices into one.
"""
