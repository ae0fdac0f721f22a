"""Where pictures come from: cameras, clips and users' photos."""
