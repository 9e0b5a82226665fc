"""What every format with rows and fields shares: finding the fields, and reading their cells."""
