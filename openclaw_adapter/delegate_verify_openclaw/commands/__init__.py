"""What the command line does for OpenClaw. None of it runs inside the gateway."""
