"""What each command shows, as blocks that the terminal and Markdown both lay out."""
