"""Results as text, tables, pages and pictures. Names from users stay plain text in every one."""
