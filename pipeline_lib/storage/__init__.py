"""What is written under the results folder."""
