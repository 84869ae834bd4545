"""Daily cumulative ticket sales: one booking curve per series and departure."""
