"""The parts of `supfl-time`: steps between marks, the network, its training, costs and names."""
