"""How states move: update orders, stopping, exact arithmetic, and the kernels that run them."""
