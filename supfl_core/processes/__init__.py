"""Running work in other processes: here, on local workers, or on a Dask cluster."""
