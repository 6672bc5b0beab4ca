"""Speed and size, each as a ratio or a figure from one run. `make bench` runs them."""
