"""Files and JSON rows in, stored sales and trips out."""
