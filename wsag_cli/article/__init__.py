"""Text files become an Article: steps, their details, and sections."""
