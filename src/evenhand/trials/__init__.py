"""What a job needs in order to take part in studies: a trial, its task and its record."""
