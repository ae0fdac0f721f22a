"""One module for each group of pages, found by `create_app`. A module may define:

router         an APIRouter whose routes need a login, and a CSRF token to change anything
public_router  an APIRouter whose routes need neither, and so must guard themselves
links          a list of `rendering.Link`s to show on other pages
"""
