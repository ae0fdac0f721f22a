"""What a site stores: courses, students, lectures, marks and sealed templates."""
