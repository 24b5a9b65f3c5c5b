"""From a recording's signals to one row of features for each segment.

Every source of rows is a `Signal`: a camera, a sensor's table, or an array in a file or in memory.
`grid` cuts a recording into segments and averages a signal over them. `sources` holds a video's
signals, and joins them into its features. A camera gives two, its backbone's rows and its motion.
`marked_parts` cuts a video down to what was marked.

A task that has only features/ has one signal with no name, and `spec.signals` is empty. Its rows
are the features as they are, since there is nothing to weigh them against. So are those of videos,
for a model that knows no motion.
"""
