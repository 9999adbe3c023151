"""Hashes, and writes that lose nothing."""
