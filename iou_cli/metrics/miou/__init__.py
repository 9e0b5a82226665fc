"""Mean IoU of label images."""
