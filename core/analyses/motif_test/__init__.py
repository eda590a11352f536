"""Tests of a repeated-motif model against the stochastic block model that it refines."""
