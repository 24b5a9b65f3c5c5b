"""How good a summary is, against true steps, marks or people's keyframes.

`segmentation` has the field's scores of steps: accuracy, edit and F1 at an overlap. `picks` has the
paper's precision, recall and F1, eq. (8), and a score for videos that have only marks. `keyframes`
is the VSUMM evaluation of pictures, and merges several people's choices into one.
"""
