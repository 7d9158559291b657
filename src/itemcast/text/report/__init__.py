"""The page that compares the text models."""
