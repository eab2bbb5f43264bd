"""What administrators see and do across projects."""
