"""What SupFL needs of the machine: files, a cache and other processes.

- `storage` writes files whole or not at all, and `outputs` says which may be replaced.
- `workspace` is where SupFL keeps things, `cache` among them.
- `launch` calls one function in a new process, as jobs and the UMAP worker do, and ends a process
  with its parent. `executors` spreads many calls over local workers, or over a Dask cluster.
"""
