"""A lecturer's actions on courses, lectures, marks and waiting attempts."""
