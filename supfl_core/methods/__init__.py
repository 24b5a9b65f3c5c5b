"""Every way to summarize a video, behind one protocol: `Method`."""
