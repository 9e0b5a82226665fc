"""The file system: text, folders, the names of images, and safe writing."""
