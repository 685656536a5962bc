"""Pure functions: values and times in text, and English and Chinese wording."""
