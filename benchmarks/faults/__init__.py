"""Breaks a working lab in every way that it must survive, and checks that nothing was lost. See docs/faults.md."""
