//! Solves for the test cases that a business workflow lacks.
