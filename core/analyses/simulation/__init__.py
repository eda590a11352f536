"""Graphs and block counts drawn from block models."""
