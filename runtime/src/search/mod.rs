//! Finds tools by keyword, for callers who have too many to list.
