"""The database: connections, bulk transfer, migrations, and results derived from what is stored."""
