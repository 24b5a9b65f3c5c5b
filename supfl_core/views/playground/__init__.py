"""The Theorem 1 playground: points are dragged in the browser and checked by the library."""
