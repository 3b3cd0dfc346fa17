"""Runs sonde and test programs as an ordinary user would. Shared by the tests and bench/run."""
