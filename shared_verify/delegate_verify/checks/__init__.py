"""The checks that hold what somebody wrote in a contract against the evidence."""
