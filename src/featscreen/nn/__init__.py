"""Neural network layers, optimizers and the training loop (PyTorch)."""
