"""Every way to summarize a video, behind one protocol.

To add a method, subclass `protocol.Method` or `facility.FacilityMethod`, and pass the class to
`registry.register_method`. `supfl` has the paper's two methods, `supfl_time` the default one, and
`baselines` those that they are compared with. Those that know a task's steps build on
`step_method`: `decoding` finds the steps, `constraints` solves them around a person's marks, and
`verdict` says how well they are found.
"""
