"""Exact rewrites: functions from model to model that change no event's score."""
