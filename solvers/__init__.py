"""Who answers, and the certificates that decide whether an answer stands."""
