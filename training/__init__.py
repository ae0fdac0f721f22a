"""Makes every shipped weight and calibration file. Never imported at run time."""
