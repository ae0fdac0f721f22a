"""Printing sign-in and enrolment sheets."""
