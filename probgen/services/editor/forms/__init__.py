"""The form fields that the editor page shows."""
