"""The gradebook's storage: schema, stored results, migrations, transactions and backups."""
