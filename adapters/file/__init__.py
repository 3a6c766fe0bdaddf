"""The file backend: plain files under one directory."""
