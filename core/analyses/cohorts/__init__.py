"""The one path from several subjects' counts to local tests, for every job and design."""
