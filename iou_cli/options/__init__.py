"""Every option, declared once. The flags, the keywords' documentation and `settings` come from these groups."""
