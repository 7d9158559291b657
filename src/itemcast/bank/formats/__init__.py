"""One module for each way that item parameters are written."""
