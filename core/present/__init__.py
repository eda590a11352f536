"""All wording, tables, figures and the report, from a stored result alone."""
