"""Recording what a sheet says as marks and enrolments."""
