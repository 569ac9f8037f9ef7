"""The database: its engine, tables, transactions and bulk writes."""
