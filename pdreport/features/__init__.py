"""Which inputs get curves, over which values, and what may be published of them."""
