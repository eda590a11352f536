"""Level, power and false discovery rate of the tests, by simulation."""
