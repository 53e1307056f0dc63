"""What people read: tables and progress. Nothing here imports torch."""
