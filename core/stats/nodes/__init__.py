"""Tests within single graphs whose unit is the node, so that they hold when degrees differ."""
