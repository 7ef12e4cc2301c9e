"""findings.sarif: findings for code scanning."""
