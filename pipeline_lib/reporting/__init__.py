"""The report: one page, with its figures and tables as files."""
