"""What SupFL needs of the machine: files, a cache and other processes.

- `storage` writes files whole or not at all, and `outputs` says which may be replaced.
- `workspace` is where SupFL keeps things, `cache` among them.
- `executors` runs calls in local worker processes, or on a Dask cluster.
"""
