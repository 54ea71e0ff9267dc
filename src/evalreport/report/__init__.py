"""Results as a report: figures, pages and exports."""
