"""From files to stored datasets, and back."""
