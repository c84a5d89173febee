"""Teaching models from datasets: examples, losses and the loop."""
