"""The size of picture that both published networks take."""

SIDE_PX = 224
