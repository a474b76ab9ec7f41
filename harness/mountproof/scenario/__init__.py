"""The scenario language: models, loading and error messages."""
