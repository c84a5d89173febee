"""One small writer for each format in which a Timeline can be saved."""
