"""Tabular data: reading CSV files and records, inferring column types, and training a TableModel."""
