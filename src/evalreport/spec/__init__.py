"""What a spec may hold, and reading one from YAML or a dict. `preflight` then holds its keys against each other."""
