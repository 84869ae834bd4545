"""Tickets and revenue added up by month, day, market, service or cabin."""
