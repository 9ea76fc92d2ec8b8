"""Run a sweep: plan its points, keep its folder, and record one capture after another."""
