"""What a report says, with no regard to whether it is true."""
