"""Running work in other processes.

- `launch` calls one function in a new process, as jobs and the UMAP worker do, and ends a process
  with its parent.
- `executors.executor` spreads many calls over local workers, or over a Dask `cluster`.
"""
