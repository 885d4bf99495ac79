"""Tables in and out: anyone's spreadsheet as a study, and results as a worksheet."""
