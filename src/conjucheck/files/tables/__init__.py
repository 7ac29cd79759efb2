"""Text and workbooks as rows and columns, beneath the readers of counts and of draws."""
